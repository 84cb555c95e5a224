// Made from protocol/schema/wire.fbs by scripts/generate.js. Do not edit.
export type Field = [name: string, type: string, presence?: "required" | "optional"];
function parse(text: string): Record<string, Field[]> {
  const rows = text.trim().split(/\n */).map((line) => line.split(","));
  return Object.fromEntries(rows.map(([name, ...fields]) => [name!, fields.map((it) => it.split(" ") as Field)]));
}
export const STRUCTS = parse(`
  Cell,x int,y int,z int
  TileHash,bytes [ubyte:16]
  Color,r ubyte,g ubyte,b ubyte
  Point,x float,y float,z float
  Cuboid,min Point,max Point
  Corner,at Point,u float,v float`);
export const TABLES = parse(`
  Hello,min_version ushort,max_version ushort,capabilities uint,world string,name string,view_radius ubyte,public_key [ubyte] required,token string,tables [ubyte],ticket string
  Proof,signature [ubyte] required
  Move,sequence ulong,teleport uint,transform [ubyte] required
  Steps,first ulong,commands [ubyte] required
  Write,node ulong,trait_index ubyte,field ubyte,value [ubyte] required
  Command,index ubyte,data [ubyte] required,seen_tick double
  CellWrite,x int,y int,z int,block string required
  Edit,request ulong,cells [CellWrite] required,grid ulong
  Place,request ulong,against Cell required,face ubyte,upper_half bool,yaw double,block string,grid ulong
  UseBlock,request ulong,at Cell required,grid ulong
  UseNode,request ulong,node ulong
  Bulk,request ulong,json string required
  CopyBox,request ulong,min Cell required,max Cell required
  Undo,request ulong
  Redo,request ulong
  Cancel,request ulong
  Hold,block string required
  FetchTiles,hashes [TileHash] required
  TeleportRequest,transform [ubyte] required
  SetViewRadius,radius ubyte
  Ping,id uint
  Say,text string required
  Complete,id uint,text string required
  Missing,chunks [ubyte] required
  SetHorizon,distance ushort
  ClientFrame,epoch uint,message ClientMessage
  Challenge,nonce [ubyte] required
  Welcome,version ushort,capabilities uint,player [ubyte] required,node ulong,transform [ubyte] required,schemas [ubyte] required,tick_rate ushort,send_rate ushort,max_view_radius ubyte,max_speed double,reach double,cells_per_second uint,max_edit_cells uint,max_pending_edits uint,bulk_edits bool,undo bool,ambient ubyte optional,trusted_moves bool,is_operator bool,room string,max_horizon ushort
  Teleport,id uint,cause ubyte,transform [ubyte] required
  TeleportRefused,refusal ubyte,reason string
  EditResult,request ulong,edit ulong,changed ulong,updates_before ulong,refusal ubyte,reason string,skipped ulong
  Progress,request ulong,done ulong,total ulong
  Quad,corners [Corner] required,tile TileHash required,tint Color required,frame_millis ushort,cull ubyte optional
  BlockState,mode ubyte,hiding ubyte,covers ubyte,quads [Quad] required,collision [Cuboid] required,selection [Cuboid] required,emission Color required,opacity ubyte,friction float,bounce float,climbable bool,liquid bool,usable bool,replaceable bool,step_sound string required,place_sound string required,dig_sound string required,color Color required,placeholder bool
  Blocks,first uint,keys [string] required,definitions [BlockState]
  Tile,hash TileHash required,pixels [ubyte] required
  Tiles,tiles [Tile] required
  View,x int,y int,z int,radius ubyte,unload [ubyte] required
  Chunks,data [ubyte] required,light [ubyte],grid ulong
  Deltas,chunk_frames_before ulong,data [ubyte] required,light [ubyte],grid ulong
  Nodes,tick ulong,data [ubyte] required
  Movement,tick ulong,data [ubyte] required,own [ubyte]
  WriteRefused,node ulong,trait_index ubyte,field ubyte,refusal ubyte,reason string
  CommandRefused,index ubyte,refusal ubyte,reason string
  Bounds,border double,lowest double
  Pong,id uint
  Span,text string required,color Color,bold bool,italic bool
  ChatLine,kind ubyte,player [ubyte],name string,to string,spans [Span] required
  Completions,id uint,options [string] required,usage string
  Environment,time double,day_seconds double,sky Color,fog Color,fog_distance double,sun Color,sun_bearing double
  GameInfo,name string required,content string required
  ScriptFault,file string,line uint,message string,stack string
  Compressed,size uint,data [ubyte] required,hash [ubyte]
  Horizon,patches [ubyte] required
  Host,name string,quic string required,http string required,certificate [ubyte] required
  Hosts,hosts [Host] required
  Redirect,host Host required,room string required,ticket string required
  ServerFrame,epoch uint,message ServerMessage`);
export const UNIONS: Record<string, string[]> = {
  ClientMessage: ["Hello","Proof","Move","Edit","TeleportRequest","SetViewRadius","Place","UseBlock","UseNode","Bulk","CopyBox","Undo","Redo","Cancel","Hold","FetchTiles","Steps","Write","Command","Ping","Say","Complete","Missing","SetHorizon"],
  ServerMessage: ["Challenge","Welcome","Teleport","TeleportRefused","EditResult","Blocks","View","Chunks","Deltas","Nodes","Movement","Progress","Tiles","Command","WriteRefused","CommandRefused","Bounds","Pong","ChatLine","Completions","Environment","GameInfo","ScriptFault","Compressed","Horizon","Hosts","Redirect"],
};
export interface Cell {
  x: number;
  y: number;
  z: number;
}
export interface TileHash {
  bytes: Uint8Array;
}
export interface Hello {
  min_version: number;
  max_version: number;
  capabilities: number;
  world?: string;
  name?: string;
  view_radius: number;
  public_key: Uint8Array;
  token?: string;
  tables?: Uint8Array;
  ticket?: string;
}
export interface Proof {
  signature: Uint8Array;
}
export interface Move {
  sequence: number;
  teleport: number;
  transform: Uint8Array;
}
export interface Steps {
  first: number;
  commands: Uint8Array;
}
export interface Write {
  node: number;
  trait_index: number;
  field: number;
  value: Uint8Array;
}
export interface Command {
  index: number;
  data: Uint8Array;
  seen_tick: number;
}
export interface CellWrite {
  x: number;
  y: number;
  z: number;
  block: string;
}
export interface Edit {
  request: number;
  cells: CellWrite[];
  grid: number;
}
export interface Place {
  request: number;
  against: Cell;
  face: number;
  upper_half: boolean;
  yaw: number;
  block?: string;
  grid: number;
}
export interface UseBlock {
  request: number;
  at: Cell;
  grid: number;
}
export interface UseNode {
  request: number;
  node: number;
}
export interface Bulk {
  request: number;
  json: string;
}
export interface CopyBox {
  request: number;
  min: Cell;
  max: Cell;
}
export interface Undo {
  request: number;
}
export interface Redo {
  request: number;
}
export interface Cancel {
  request: number;
}
export interface Hold {
  block: string;
}
export interface FetchTiles {
  hashes: TileHash[];
}
export interface TeleportRequest {
  transform: Uint8Array;
}
export interface SetViewRadius {
  radius: number;
}
export interface Ping {
  id: number;
}
export interface Say {
  text: string;
}
export interface Complete {
  id: number;
  text: string;
}
export interface Missing {
  chunks: Uint8Array;
}
export interface SetHorizon {
  distance: number;
}
export interface ClientMessage {
  Hello: Hello;
  Proof: Proof;
  Move: Move;
  Edit: Edit;
  TeleportRequest: TeleportRequest;
  SetViewRadius: SetViewRadius;
  Place: Place;
  UseBlock: UseBlock;
  UseNode: UseNode;
  Bulk: Bulk;
  CopyBox: CopyBox;
  Undo: Undo;
  Redo: Redo;
  Cancel: Cancel;
  Hold: Hold;
  FetchTiles: FetchTiles;
  Steps: Steps;
  Write: Write;
  Command: Command;
  Ping: Ping;
  Say: Say;
  Complete: Complete;
  Missing: Missing;
  SetHorizon: SetHorizon;
}
export interface Challenge {
  nonce: Uint8Array;
}
export interface Welcome {
  version: number;
  capabilities: number;
  player: Uint8Array;
  node: number;
  transform: Uint8Array;
  schemas: Uint8Array;
  tick_rate: number;
  send_rate: number;
  max_view_radius: number;
  max_speed: number;
  reach: number;
  cells_per_second: number;
  max_edit_cells: number;
  max_pending_edits: number;
  bulk_edits: boolean;
  undo: boolean;
  ambient?: number;
  trusted_moves: boolean;
  is_operator: boolean;
  room?: string;
  max_horizon: number;
}
export interface Teleport {
  id: number;
  cause: number;
  transform: Uint8Array;
}
export interface TeleportRefused {
  refusal: number;
  reason?: string;
}
export interface EditResult {
  request: number;
  edit: number;
  changed: number;
  updates_before: number;
  refusal: number;
  reason?: string;
  skipped: number;
}
export interface Progress {
  request: number;
  done: number;
  total: number;
}
export interface Color {
  r: number;
  g: number;
  b: number;
}
export interface Point {
  x: number;
  y: number;
  z: number;
}
export interface Cuboid {
  min: Point;
  max: Point;
}
export interface Corner {
  at: Point;
  u: number;
  v: number;
}
export interface Quad {
  corners: Corner[];
  tile: TileHash;
  tint: Color;
  frame_millis: number;
  cull?: number;
}
export interface BlockState {
  mode: number;
  hiding: number;
  covers: number;
  quads: Quad[];
  collision: Cuboid[];
  selection: Cuboid[];
  emission: Color;
  opacity: number;
  friction: number;
  bounce: number;
  climbable: boolean;
  liquid: boolean;
  usable: boolean;
  replaceable: boolean;
  step_sound: string;
  place_sound: string;
  dig_sound: string;
  color: Color;
  placeholder: boolean;
}
export interface Blocks {
  first: number;
  keys: string[];
  definitions?: BlockState[];
}
export interface Tile {
  hash: TileHash;
  pixels: Uint8Array;
}
export interface Tiles {
  tiles: Tile[];
}
export interface View {
  x: number;
  y: number;
  z: number;
  radius: number;
  unload: Uint8Array;
}
export interface Chunks {
  data: Uint8Array;
  light?: Uint8Array;
  grid: number;
}
export interface Deltas {
  chunk_frames_before: number;
  data: Uint8Array;
  light?: Uint8Array;
  grid: number;
}
export interface Nodes {
  tick: number;
  data: Uint8Array;
}
export interface Movement {
  tick: number;
  data: Uint8Array;
  own?: Uint8Array;
}
export interface WriteRefused {
  node: number;
  trait_index: number;
  field: number;
  refusal: number;
  reason?: string;
}
export interface CommandRefused {
  index: number;
  refusal: number;
  reason?: string;
}
export interface Bounds {
  border: number;
  lowest: number;
}
export interface Pong {
  id: number;
}
export interface Span {
  text: string;
  color?: Color;
  bold: boolean;
  italic: boolean;
}
export interface ChatLine {
  kind: number;
  player?: Uint8Array;
  name?: string;
  to?: string;
  spans: Span[];
}
export interface Completions {
  id: number;
  options: string[];
  usage?: string;
}
export interface Environment {
  time: number;
  day_seconds: number;
  sky?: Color;
  fog?: Color;
  fog_distance: number;
  sun?: Color;
  sun_bearing: number;
}
export interface GameInfo {
  name: string;
  content: string;
}
export interface ScriptFault {
  file?: string;
  line: number;
  message?: string;
  stack?: string;
}
export interface Compressed {
  size: number;
  data: Uint8Array;
  hash?: Uint8Array;
}
export interface Horizon {
  patches: Uint8Array;
}
export interface Host {
  name?: string;
  quic: string;
  http: string;
  certificate: Uint8Array;
}
export interface Hosts {
  hosts: Host[];
}
export interface Redirect {
  host: Host;
  room: string;
  ticket: string;
}
export interface ServerMessage {
  Challenge: Challenge;
  Welcome: Welcome;
  Teleport: Teleport;
  TeleportRefused: TeleportRefused;
  EditResult: EditResult;
  Blocks: Blocks;
  View: View;
  Chunks: Chunks;
  Deltas: Deltas;
  Nodes: Nodes;
  Movement: Movement;
  Progress: Progress;
  Tiles: Tiles;
  Command: Command;
  WriteRefused: WriteRefused;
  CommandRefused: CommandRefused;
  Bounds: Bounds;
  Pong: Pong;
  ChatLine: ChatLine;
  Completions: Completions;
  Environment: Environment;
  GameInfo: GameInfo;
  ScriptFault: ScriptFault;
  Compressed: Compressed;
  Horizon: Horizon;
  Hosts: Hosts;
  Redirect: Redirect;
}
