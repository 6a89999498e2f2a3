// What a script gets, for TypeScript-aware editors. Put this file in the script root, and write above a function:
//   /** @param {Context} ctx @param {Query} q */
// To name a scene's types, add to the interfaces in a file of your own:
//   interface Components { Health: { hp: Column } }
//   interface Events { hit: { target: Entity; damage: number } }

/** An entity's id. 0 is none. Until its frame ends, a new entity goes by the handle that `spawn` has returned. */
type Entity = number;

/** One field of every entity of a call, from index 0. The typed array follows the field's type. */
type Column = Float32Array | Float64Array | Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;

interface Pair { x: Column; y: Column }
interface Color { r: Column; g: Column; b: Column; a: Column }

interface Components {
  Position2D: Pair;
  Rotation2D: { angle: Column };
  Scale2D: Pair;
  /** Includes the parents' transforms, and can only be read. */
  WorldPosition2D: Pair;
  /** Includes the parents' transforms, and can only be read. */
  WorldRotation2D: { angle: Column };
  Velocity2D: Pair;
  Acceleration2D: Pair;
  Drag2D: Pair;
  Force2D: Pair;
  Wind2D: Pair;
  Impulse2D: Pair;
  Torque2D: Pair;
  Shape2D: { size: Column; color: Color; layer: Column; to: Pair };
  Text2D: { text: string[]; size: Column; color: Color; layer: Column };
  Sprite2D: { image: string[]; size: Column; color: Color; layer: Column; smooth: Column };
  Camera2D: { width: Column; height: Column };
  [declared: string]: any;
}

interface Events {
  [declared: string]: any;
}

/** Some of the fields of one entity's component. */
type Fields<C> = 0 extends 1 & C ? any
  : C extends Column ? number | boolean
  : C extends string[] ? string
  : { [Name in keyof C]?: Fields<C[Name]> };
type Values = { [Name in keyof Components]?: Fields<Components[Name]> } & { parent?: Entity };

/** The header: `const system = { … }`. */
interface System {
  query?: { read?: string[]; write?: string[]; read_optional?: string[]; without?: string[] };
  others?: Record<string, { read?: string[]; without?: string[] }>;
  events?: string[];
  params?: Record<string, number | boolean | string>;
  state?: Record<string, number>;
  tick_rate?: number;
  whole_batch?: boolean;
  native_motion?: boolean;
  frame?: boolean;
  skip_bad_rows?: boolean;
}

/** The entities of one call of `update`. */
interface Query {
  readonly count: number;
  readonly entity: Float64Array;
  readonly read: Components;
  readonly write: Components;
  readonly read_optional: { [Name in keyof Components]: Components[Name] | null };
  readonly state: Readonly<Record<string, Float32Array>>;
  /** The events whose `target` is among these entities, each with its `row`. */
  readonly events: { readonly [Name in keyof Events]: (Events[Name] & { row: number })[] };
}

/** Other entities, as the frame began. */
interface Others {
  readonly count: number;
  readonly entity: Float64Array;
  readonly read: Components;
  /** The entity's row, if it is one of these. */
  row(entity: Entity): number | null;
  /** The row of the nearest within the radius. Row 0 is falsy, so compare with `null`. */
  nearest(x: number, y: number, radius?: number, except?: Entity): number | null;
  /** The rows within the radius. */
  within(x: number, y: number, radius: number, except?: Entity): number[];
}

type Keys = Readonly<Record<string, true | undefined>>;

interface Context {
  /** Seconds since the script's last run. */
  readonly dt: number;
  /** From 1. */
  readonly frame: number;
  /** Seconds since the game began. */
  readonly time: number;
  readonly params: Readonly<Record<string, any>>;
  readonly input: { held: Keys; pressed: Keys; released: Keys; pointer: { x: number; y: number } };
  readonly others: Readonly<Record<string, Others>>;
  readonly events: { readonly [Name in keyof Events]: readonly Events[Name][] };
  /** Numbers, flags, texts, ids, and arrays and plain objects of those. Only `init` and `frame` may change them. */
  readonly shared: Record<string, any>;
  spawn(prefab: string, values?: Values & { state?: Record<string, number> }): Entity;
  despawn(entity: Entity): void;
  insert<Name extends keyof Components>(entity: Entity, component: Name, fields?: Fields<Components[Name]>): void;
  insert(entity: Entity, values: Values): void;
  remove(entity: Entity, component: string): void;
  emit<Name extends keyof Events>(event: Name, fields?: Partial<Events[Name]>): void;
  /** Adds to a number of `shared`. */
  add(name: string, amount: number): void;
  /** Asks the game to save after this frame. The default name is "game". */
  save(name?: string): void;
  /** Asks the game to go on from a save. */
  load(name?: string): void;
}

interface Console { log(...values: any[]): void }
declare var console: Console;
