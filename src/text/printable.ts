/** For text that an agent or a stranger wrote, which must not steer the operator's terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}
