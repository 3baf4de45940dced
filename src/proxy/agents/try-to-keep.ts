import { messageOf } from "#text/errors";

/** Reads or writes state that a turn can do without, so that trouble with the disk is logged and fails no turn. */
export function tryToKeep(what: string, act: () => void): void {
  try {
    act();
  } catch (error) {
    console.error(`cannot keep ${what} across a restart: ${messageOf(error)}`);
  }
}
