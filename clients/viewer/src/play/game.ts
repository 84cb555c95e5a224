export type { Aim, Editor, EditorContext, NoticeKind } from "./editing";
