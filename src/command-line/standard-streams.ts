// The first use of `process.stdout` takes longer than all of --help, so where a number will do, it is used.
export const STDOUT = 1;
export const STDERR = 2;
