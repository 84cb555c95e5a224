/** The room that an actor takes up or watches, as plain forms. */

import { Box3, Quaternion, Ray, Sphere, Vector3 } from "three";
import type { WorldNode } from "worldd-client";
import type { Aim } from "../../play/editing";
import type { Shape } from "../../render/nodes/shapes";
import { type Cell, perAxis, plus, sizeOf } from "../box";
import type { Form } from "../outline";
import { type Classes, argsOf, propertyOf, sizeIn } from "./classes";
import type { Actor } from "./level";
import { type Pose, cellsOf, fillsCells, turned, within } from "./poses";

/** Its position is its middle. */
export interface Volume extends Pose {
  readonly form: Form;
  readonly size: Cell;
}

/** Its cells, or else its node's sensors, or else what its `size` or `radius` suggests. */
export function volumesOf(classes: Classes, actor: Actor, pose: Pose, node: WorldNode | undefined): Volume[] {
  if (fillsCells(actor)) {
    const cells = cellsOf(classes, actor, pose);
    const size = sizeOf(cells);
    return [{ form: "box", size, position: plus(cells.min, size, 0.5), rotation: new Quaternion() }];
  }
  const sensors = node ? sensorsOf(node, pose) : [];
  if (sensors.length) return sensors;
  const size = sizeIn(classes, actor);
  if (size) return [{ ...pose, form: "box", size }];
  const arg = argsOf(classes, actor).find(({ name }) => name === "radius");
  const radius = arg && propertyOf(actor, arg);
  return typeof radius === "number" && radius > 0
    ? [{ ...pose, form: "ball", size: perAxis(() => 2 * radius) }]
    : [];
}

/** Those of a node and of its parts, if the node were at `pose`. It trails the file by a reload. */
export function sensorsOf(node: WorldNode, pose: Pose): Volume[] {
  const { body } = node.traits;
  const parts = node.children
    .filter((child) => !child.traits["kit:actor"])
    .flatMap((child) => sensorsOf(child, within(pose, poseIn(child.localTransform))));
  return body?.sensor ? [...formsOf(body.shape as Shape, pose), ...parts] : parts;
}

/** How far along a line of sight it is entered. One that holds the eye is not, or it would take every click. */
export function distanceTo({ form, size, position, rotation }: Volume, aim: Aim): number | undefined {
  const back = rotation.clone().invert();
  const ray = new Ray(
    new Vector3(...turned(plus(aim.origin, position, -1), back)),
    new Vector3(...turned(aim.direction, back)),
  );
  const solid =
    form === "ball"
      ? new Sphere(new Vector3(), size[0] / 2)
      : new Box3().setFromCenterAndSize(new Vector3(), new Vector3(...size));
  if (solid.containsPoint(ray.origin)) return undefined;
  const point =
    solid instanceof Sphere
      ? ray.intersectSphere(solid, new Vector3())
      : ray.intersectBox(solid, new Vector3());
  return point?.distanceTo(ray.origin);
}

function formsOf(shape: Shape, pose: Pose): Volume[] {
  switch (shape.variant) {
    case "box":
      return [{ ...pose, form: "box", size: shape.value.size }];
    case "sphere":
      return [{ ...pose, form: "ball", size: perAxis(() => 2 * shape.value.radius) }];
    case "capsule": {
      const { radius, height } = shape.value;
      return [{ ...pose, form: "drum", size: [2 * radius, height, 2 * radius] }];
    }
    case "hull":
    case "mesh": {
      const bounds = new Box3().setFromPoints(shape.value.points.map((point) => new Vector3(...point)));
      const middle = { position: bounds.getCenter(new Vector3()).toArray(), rotation: new Quaternion() };
      return [{ ...within(pose, middle), form: "box", size: bounds.getSize(new Vector3()).toArray() }];
    }
    case "compound":
      return shape.value.parts.flatMap((part) =>
        formsOf(part.primitive, within(pose, poseIn(part.transform))),
      );
    default:
      return [];
  }
}

function poseIn({ position, rotation }: WorldNode["transform"]): Pose {
  return { position, rotation: new Quaternion(...rotation) };
}
