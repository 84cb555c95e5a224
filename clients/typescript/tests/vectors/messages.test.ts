import { expect, test } from "vitest";
import { STRUCTS, TABLES } from "../../src/generated/wire.js";
import { hostBinding, Identity, prove, publicKey } from "../../src/identity.js";
import { readRoot } from "../../src/wire/flat.js";
import { decodeFrame, encodeFrame, type Outgoing } from "../../src/wire/frames.js";
import { expectError, expectSame, hex, named, unhex, vectors, type Json } from "../support/vectors.js";

const { server, client, invalid, logins } = vectors("messages");

function fromJson(type: string, value: Json): unknown {
  if (value === null) return undefined;
  if (type.startsWith("[ubyte")) return unhex(value);
  if (type.startsWith("[")) return value.map((item: Json) => fromJson(type.slice(1, -1), item));
  const fields = TABLES[type] ?? STRUCTS[type];
  return fields
    ? Object.fromEntries(fields.map(([name, type]) => [name, fromJson(type, value[name])]))
    : value;
}

test.each(named(server))("decodes %s", (_, { frame, epoch, message, fields }) => {
  expectSame(decodeFrame(unhex(frame)), { epoch, type: message, fields: fields ?? {} });
});

test.each(named(client))("encodes %s", (_, { frame, epoch, message, fields }) => {
  const made = encodeFrame(epoch, [message, fromJson(message, fields)] as Outgoing);
  // The reader is first held to the server's own bytes.
  for (const bytes of [unhex(frame), made]) {
    expectSame(readRoot("ClientFrame", bytes), { epoch, message: { type: message, fields } });
  }
});

test.each(named(invalid))("refuses %s", (_, { frame }) => expectError(() => decodeFrame(unhex(frame))));

test.each(named(logins))("logs in %s", (_, login) => {
  const identity = Identity.fromSecret(login.secret);
  const binding = login.host === null ? unhex(login.binding) : hostBinding(`ws://${login.host}/play`);
  expect(login).toMatchObject({
    public_key: hex(publicKey(identity)),
    player: identity.playerId,
    binding: hex(binding),
    signature: hex(prove(identity, binding, unhex(login.nonce))),
  });
});
