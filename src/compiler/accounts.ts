import type { ImageInfo, ImageSource } from "./sources.ts";

/** The ids of one of an image's users, given its name or its number; undefined if the image has no such user. */
export async function findAccount(
  user: string,
  image: ImageInfo,
  source: ImageSource | undefined,
): Promise<{ uid: string; gid: string } | undefined> {
  const passwd = (await source?.readFile(image, "/etc/passwd")) ?? "";
  const accounts = passwd.split("\n").map((line) => line.split(":"));
  const [, , uid, gid = ""] = accounts.find(([name, , id]) => name === user || id === user) ?? [];
  return uid ? { uid, gid } : undefined;
}
