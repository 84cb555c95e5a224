/** The editor: selections, brushes, the clipboard and the inspector. docs/editor.md describes it. */

import type { Editor, EditorContext } from "../play/editing";
import { Workbench } from "./workbench";
import "./style.css";
import "./nodes/style.css";

export function createEditor(context: EditorContext): Editor {
  return new Workbench(context);
}
