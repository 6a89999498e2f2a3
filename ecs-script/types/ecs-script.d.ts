// What a script gets, for TypeScript-aware editors. Put this file in the script root, and write above a function:
//   /** @param {Context} ctx @param {Query} q */
// To name a scene's types, add to the interfaces in a file of your own:
//   interface Components { Health: { hp: Column } }
//   interface Events { hit: { target: Entity; damage: number } }

/** An entity's id. 0 is none. */
type Entity = number;

/** One field of every entity of a call, from index 0. The typed array follows the field's type. */
type Column = Float32Array | Float64Array | Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;

interface Pair { x: Column; y: Column }

interface Components {
  Position2D: Pair;
  Rotation2D: { angle: Column };
  Scale2D: Pair;
  Velocity2D: Pair;
  Acceleration2D: Pair;
  Drag2D: Pair;
  Force2D: Pair;
  Wind2D: Pair;
  Impulse2D: Pair;
  Torque2D: Pair;
  Shape2D: { size: Column; color: { r: Column; g: Column; b: Column; a: Column } };
  Camera2D: { width: Column; height: Column };
  [declared: string]: any;
}

interface Events {
  [declared: string]: any;
}

/** Some of the fields of one entity's component. */
type Fields<C> = 0 extends 1 & C ? any : C extends Column ? number | boolean : { [Name in keyof C]?: Fields<C[Name]> };
type Values = { [Name in keyof Components]?: Fields<Components[Name]> };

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
  /** Only `init` and `frame` may set these. */
  readonly shared: Record<string, number>;
  spawn(prefab: string, values?: Values & { state?: Record<string, number> }): void;
  despawn(entity: Entity): void;
  insert<Name extends keyof Components>(entity: Entity, component: Name, fields?: Fields<Components[Name]>): void;
  insert(entity: Entity, values: Values): void;
  remove(entity: Entity, component: string): void;
  emit<Name extends keyof Events>(event: Name, fields?: Partial<Events[Name]>): void;
  /** Adds to a number of `shared`. */
  add(name: string, amount: number): void;
}

interface Console { log(...values: any[]): void }
declare var console: Console;
