import { render } from "preact";
import { App } from "./app.tsx";
import { followLinks } from "./data/address.ts";
import { restoreTheme } from "./data/theme.ts";

restoreTheme();
followLinks();
render(<App />, document.body);
