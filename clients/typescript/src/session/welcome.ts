import type { Rules } from "../api/client.js";
import type { Transform } from "../api/geometry.js";
import type { Lookups } from "../cache/lookups.js";
import { broken, WorlddError } from "../errors.js";
import type { Welcome } from "../generated/wire.js";
import type { Setting } from "../mirror/mirror.js";
import { Reader } from "../wire/bytes.js";
import { decodeSchemas } from "../wire/schemas.js";
import { takeTransform } from "../wire/transform.js";

/** The one version of the protocol that this library speaks. */
export const VERSION = 1;

/** The capabilities. */
export const [DATAGRAMS, LIGHT, DEFINITIONS, DENSE, OFFERS, HORIZON, CLUSTER] = [1, 2, 4, 8, 16, 32, 64];

export function readWelcome(
  welcome: Welcome,
  lookups: Lookups | undefined,
): { rules: Rules; setting: Setting; start: Transform } {
  const { version, capabilities, ambient, trusted_moves: trustedMoves } = welcome;
  if (version !== VERSION) {
    throw new WorlddError(
      "version",
      `the server chose protocol version ${version}, and this client has ${VERSION}`,
    );
  }
  if (welcome.player.length !== 16) broken("a player's id must have 16 bytes");
  if (!welcome.tick_rate || !welcome.send_rate) broken("the rates of ticks and of sends must not be 0");
  if (ambient !== undefined && ambient > 15) broken("the ambient level is over 15");
  const forms = {
    isDense: !!(capabilities & DENSE),
    hasLight: !!(capabilities & LIGHT),
    lookups: capabilities & OFFERS ? lookups : undefined,
  };
  return {
    start: takeTransform(new Reader(welcome.transform)),
    setting: { ownId: welcome.node, schemas: decodeSchemas(welcome.schemas), ambient, trustedMoves, forms },
    rules: {
      tickRate: welcome.tick_rate,
      sendRate: welcome.send_rate,
      maxViewRadius: welcome.max_view_radius,
      maxHorizon: capabilities & HORIZON ? welcome.max_horizon : 0,
      trustedMoves,
      maxSpeed: welcome.max_speed,
      reach: welcome.reach,
      cellsPerSecond: welcome.cells_per_second,
      maxEditCells: welcome.max_edit_cells,
      maxPendingEdits: welcome.max_pending_edits,
      bulkEdits: welcome.bulk_edits,
      undo: welcome.undo,
      isOperator: welcome.is_operator,
    },
  };
}
