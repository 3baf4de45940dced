// Run by `claw up` in a one-shot container: claw-reown FOLDER=UID:GID FOLDER=shared ...
import { reown, shareIfUnused } from "#files/reown";

for (const job of process.argv.slice(2)) {
  const [folder = "", uid, gid] = job.split(/[=:]/);
  if (uid === "shared") shareIfUnused(folder);
  else reown(Buffer.from(folder), Number(uid), Number(gid));
}
