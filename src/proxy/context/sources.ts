import type { ContextSource } from "./section.ts";
import { timeLine } from "./time-line.ts";

/** In the order in which the model reads them. All are asked at once. */
export const CONTEXT_SOURCES: ContextSource[] = [timeLine];
