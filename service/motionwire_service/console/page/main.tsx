/** One page for the console, the studio, and a phone that streams to the studio. */
/*! Bundled with Preact, MIT License, Copyright (c) 2015-present Jason Miller */

import { render } from "preact";
import { Console } from "./Console";
import { Remote } from "./studio/Remote";
import { Studio } from "./studio/Studio";

const root = document.getElementById("console")!;
const Page = { studio: Studio, phone: Remote }[root.dataset.mode!] ?? Console;

// A file dropped where no view takes it would replace the page, and lose its unsaved work.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
render(<Page />, root);
