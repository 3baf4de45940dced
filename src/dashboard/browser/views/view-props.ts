import type { Identity } from "../../replies.ts";
import type { Query } from "../data/address.ts";

export interface ViewProps {
  me: Identity;
  /** The segments after the view's own. */
  path: string[];
  query: Query;
}
