import type { ComponentChildren, JSX } from "preact";
import type { Live } from "../data/live.ts";

interface LoadedProps<Data> {
  from: Live<Data>;
  /** Shown for a 404. */
  absent?: JSX.Element;
  children(data: Data): ComponentChildren;
}

/** Waits for data. What was loaded once stays in view when a later request fails, under a warning. */
export function Loaded<Data>({ from: { data, error }, absent, children }: LoadedProps<Data>): JSX.Element {
  if (error?.status === 404 && absent) return absent;
  if (!data && !error) return <div class="loading" role="status" aria-label="Loading" />;
  return (
    <>
      {error && (
        <p class="notice bad" role="alert">
          <b>{data ? "This may be out of date." : "This could not be loaded."}</b> {error.message}
        </p>
      )}
      {data && children(data)}
    </>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h3>{title}</h3>
      <p>{children}</p>
    </div>
  );
}
