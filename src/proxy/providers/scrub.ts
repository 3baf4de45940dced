/** A provider's key as its errors quote it: whole, or with the middle masked. */
const KEY_LIKE = /\b(?:sk-|xai-|vck_|AIza)[\w*.-]{4,}|[\w-]{0,40}\*{3,}[\w-]*|[\w-]{3,40}\.{3}[\w-]{3,}/g;

/**
 * Removes a key from a provider's error. Parts of one are found by their look, never by comparing them with the
 * secret: an agent whose guesses are echoed could read it off from what gets redacted.
 */
export function scrub(text: string, secret: string | undefined): string {
  return (secret ? text.replaceAll(secret, "[redacted]") : text).replace(KEY_LIKE, "[redacted]");
}
