import { render } from "preact";
import { App } from "./app.tsx";
import { followLinks } from "./data/address.ts";
import { shareSessionAmongTabs } from "./data/stored-session.ts";
import { restoreTheme } from "./data/theme.ts";

restoreTheme();
followLinks();
shareSessionAmongTabs();
render(<App />, document.body);
