use engine::prelude::*;

#[derive(Component)]
#[component(crate = engine)]
pub struct Position(pub f32);

#[derive(Resource)]
#[resource(crate = engine)]
pub struct Physics;

#[system(crate = engine)]
pub fn free(pos: &mut Position, old: &Position) { //~
    pos.0 += old.0;
}

impl Physics {
    #[system(crate = engine)]
    pub fn method(&self, pos: &mut Position, others: Query<&Position>) { //~
        pos.0 += others.iter().count() as f32;
    }
}

/// In this edition, the temporaries of a block's last expression outlive its locals, but not its parameters.
#[exclusive(crate = engine)]
pub fn is_idle(jobs: Local<std::cell::RefCell<Vec<u8>>>) -> bool {
    jobs.borrow().is_empty()
}
