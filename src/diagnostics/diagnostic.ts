/** Lines and columns count from 1. */
export interface Place {
  file: string;
  line: number;
  column: number;
}

/** A problem in something the operator wrote: where it is, what is wrong, and the way out. */
export interface Diagnostic {
  /** An error unless it says otherwise. */
  severity?: "error" | "warning";
  /** Stable and in kebab case, for scripts and for searching the docs. */
  code: string;
  at: Place;
  message: string;
  hint: string;
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity !== "warning";
}

export function formatDiagnostic({ at, severity = "error", code, message, hint }: Diagnostic): string {
  return `${at.file}:${at.line}:${at.column} ${severity}[${code}] ${message}\n  hint: ${hint}`;
}
