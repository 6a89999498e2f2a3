-- What a script gets, for luau-lsp. List this file under `luau-lsp.types.definitionFiles`, and write
--   function update(ctx: Context, q: Query)

-- An entity's id. 0 is none. Until its frame ends, a new entity goes by the handle that `spawn` has returned.
export type Entity = number

-- One field of every entity of a call, from index 1. With `mode = "buffer"`, those of `q` are buffers instead.
export type Column = { number }

type Pair = { x: Column, y: Column }
type Color = { r: Column, g: Column, b: Column, a: Column }

export type Components = {
	Position2D: Pair,
	Rotation2D: { angle: Column },
	Scale2D: Pair,
	-- These two include the parents' transforms, and can only be read.
	WorldPosition2D: Pair,
	WorldRotation2D: { angle: Column },
	Velocity2D: Pair,
	Acceleration2D: Pair,
	Drag2D: Pair,
	Force2D: Pair,
	Wind2D: Pair,
	Impulse2D: Pair,
	Torque2D: Pair,
	Shape2D: { size: Column, color: Color, layer: Column, to: Pair },
	Text2D: { text: { string }, size: Column, color: Color, layer: Column },
	Sprite2D: { image: { string }, size: Column, color: Color, layer: Column, smooth: { boolean } },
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
	-- The events whose `target` is among these entities, each with its `row`.
	events: { [string]: { { row: number, target: Entity, [string]: any } } },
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
	-- Numbers, flags, texts, ids and tables of those. Only `init` and `frame` may change them.
	shared: { [string]: any },
	-- `values` has components by name, and may have `state` and `parent`.
	spawn: (prefab: string, values: any?) -> Entity,
	despawn: (entity: Entity) -> (),
	insert: (entity: Entity, component: any, fields: any?) -> (),
	remove: (entity: Entity, component: string) -> (),
	emit: (event: string, fields: any?) -> (),
	add: (name: string, amount: number) -> (),
	save: (name: string?) -> (),
	load: (name: string?) -> (),
}

declare system: System
