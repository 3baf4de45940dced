/** Starts the output of a health check that passes, from a service that is doing only part of its job. */
export const DEGRADED = "degraded: ";
