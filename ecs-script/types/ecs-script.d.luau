-- What a script gets, for luau-lsp. List this file under `luau-lsp.types.definitionFiles`, and write
--   function update(ctx: Context, q: Query)

-- An entity's id. 0 is none.
export type Entity = number

-- One field of every entity of a call, from index 1. With `mode = "buffer"`, those of `q` are buffers instead.
export type Column = { number }

type Pair = { x: Column, y: Column }

export type Components = {
	Position2D: Pair,
	Rotation2D: { angle: Column },
	Scale2D: Pair,
	Velocity2D: Pair,
	Acceleration2D: Pair,
	Drag2D: Pair,
	Force2D: Pair,
	Wind2D: Pair,
	Impulse2D: Pair,
	Torque2D: Pair,
	Shape2D: { size: Column, color: { r: Column, g: Column, b: Column, a: Column } },
	Camera2D: { width: Column, height: Column },
	[string]: any,
}

export type System = {
	query: { read: { string }?, write: { string }?, read_optional: { string }?, without: { string }? }?,
	others: { [string]: { read: { string }?, without: { string }? } }?,
	events: { string }?,
	params: { [string]: any }?,
	state: { [string]: number }?,
	tick_rate: number?,
	whole_batch: boolean?,
	mode: ("table" | "buffer")?,
	native_motion: boolean?,
	frame: boolean?,
	skip_bad_rows: boolean?,
}

-- The entities of one call of `update`.
export type Query = {
	count: number,
	entity: { Entity },
	read: Components,
	write: Components,
	read_optional: Components,
	state: { [string]: Column },
}

-- Other entities, as the frame began.
export type Others = {
	count: number,
	entity: { Entity },
	read: Components,
	row: (entity: Entity) -> number?,
	nearest: (x: number, y: number, radius: number?, except: Entity?) -> number?,
	within: (x: number, y: number, radius: number, except: Entity?) -> { number },
}

type Keys = { [string]: boolean? }

export type Context = {
	dt: number,
	frame: number,
	time: number,
	params: { [string]: any },
	input: { held: Keys, pressed: Keys, released: Keys, pointer: { x: number, y: number } },
	others: { [string]: Others },
	events: { [string]: { any } },
	-- Only `init` and `frame` may set these.
	shared: { [string]: number },
	spawn: (prefab: string, values: any?) -> (),
	despawn: (entity: Entity) -> (),
	insert: (entity: Entity, component: any, fields: any?) -> (),
	remove: (entity: Entity, component: string) -> (),
	emit: (event: string, fields: any?) -> (),
	add: (name: string, amount: number) -> (),
}

declare system: System
