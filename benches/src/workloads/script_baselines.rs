//! The obvious ways to script the same update. They get the same Luau with native code, no memory
//! limit, and plain vectors instead of a world.

use super::script::{COMPONENTS, FIRST_WRITTEN, checksum, row};
use bench_kit::jobs::DT;
use bench_kit::{Contestant, Setup, contestant};
use mlua::chunk::Compiler;
use mlua::{Function, Lua, Result, Table, Variadic};

type Rows = Vec<[f32; 16]>;

fn load(text: &str) -> Result<(Lua, Function)> {
    let lua = Lua::new();
    lua.sandbox(true)?;
    let compiler = Compiler::new().set_optimization_level(2).set_type_info_level(1);
    lua.load(text).set_compiler(compiler).exec()?;
    let update = lua.globals().get("update")?;
    Ok((lua, update))
}

fn over_rows(setup: Setup, lua: Lua, step: impl Fn(&mut Rows) -> Result<()> + 'static) -> Box<dyn Contestant> {
    let rows: Rows = (0..setup.entities).map(row).collect();
    let written = |row: &[f32; 16]| std::array::from_fn(|column| row[FIRST_WRITTEN + column]);
    contestant(
        (rows, lua),
        move |(rows, _)| step(rows).expect("the script runs"),
        move |(rows, _)| checksum(rows.iter().map(written)),
    )
}

/// The script of table mode, over lasting tables that the host fills and reads one value at a time.
pub(super) fn raw_set(setup: Setup) -> Box<dyn Contestant> {
    let (lua, update) = load(include_str!("script_sources/tables.lua")).expect("the script loads");
    let (ctx, q, columns) = arguments(&lua, setup.entities).expect("tables can be made");
    over_rows(setup, lua, move |rows| {
        for (column, table) in columns.iter().enumerate() {
            rows.iter().zip(1..).try_for_each(|(row, index)| table.raw_set(index, row[column]))?;
        }
        update.call::<()>((&ctx, &q))?;
        for (column, table) in columns.iter().enumerate().skip(FIRST_WRITTEN) {
            for (row, index) in rows.iter_mut().zip(1..) {
                row[column] = table.raw_get(index)?;
            }
        }
        Ok(())
    })
}

fn arguments(lua: &Lua, count: usize) -> Result<(Table, Table, Vec<Table>)> {
    let columns: Vec<Table> = (0..16).map(|_| lua.create_table_with_capacity(count, 0)).collect::<Result<_>>()?;
    let (read, write) = (lua.create_table()?, lua.create_table()?);
    for (name, first) in COMPONENTS.into_iter().zip((0..).step_by(2)) {
        let fields = lua.create_table_from([("x", &columns[first]), ("y", &columns[first + 1])])?;
        if first < FIRST_WRITTEN { &read } else { &write }.set(name, fields)?;
    }
    let q = lua.create_table_from([("read", read), ("write", write)])?;
    q.set("count", count)?;
    Ok((lua.create_table_from([("dt", DT)])?, q, columns))
}

/// A call for each entity, which passes and returns plain numbers.
pub(super) fn per_entity(setup: Setup) -> Box<dyn Contestant> {
    let (lua, update) = load(include_str!("script_sources/per_entity.lua")).expect("the script loads");
    over_rows(setup, lua, move |rows| {
        for row in rows {
            let written: (f32, f32, f32, f32, f32, f32) = update.call((DT, Variadic::from_iter(*row)))?;
            row[FIRST_WRITTEN..].copy_from_slice(&<[f32; 6]>::from(written));
        }
        Ok(())
    })
}
