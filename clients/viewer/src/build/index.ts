/** The editor: selections, brushes, the clipboard, the inspector and levels. docs/editor.md describes it. */

import type { Editor, EditorContext } from "../play/editing";
import { Workbench } from "./workbench";
import "./style.css";
import "./nodes/style.css";
import "./level/style.css";

export function createEditor(context: EditorContext): Editor {
  return new Workbench(context);
}
