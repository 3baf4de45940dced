export function bearerOf(headers: Headers): string | undefined {
  return /^bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

/** Never true for an empty `secret`. */
export function hasBearer(headers: Headers, secret: string): boolean {
  return isSameSecret(bearerOf(headers) ?? "", secret);
}

/** Takes the same time wherever the two differ, so that a secret cannot be guessed piece by piece. */
export function isSameSecret(offered: string, secret: string): boolean {
  let difference = offered.length ^ secret.length;
  for (let i = 0; i < offered.length; i++) difference |= offered.charCodeAt(i) ^ secret.charCodeAt(i % secret.length);
  return difference === 0 && secret.length > 0;
}
