//! Finds values that one pass of a loop hands to the next.

use super::flow::{Function, Loop};
use super::kinds::{is_constant, name};
use super::pace::Pace;
use iced_x86::{Instruction, InstructionInfoFactory, OpAccess, OpKind, Register};
use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home {
    Register(Register),
    /// A base and an offset that are the same on every pass.
    Memory(Register, u64),
}

/// Whether the instruction's result comes back round to be one of its inputs.
pub fn feeds_itself(function: &Function<'_>, within: &Loop, pace: &Pace, start: usize) -> bool {
    let mut info = InstructionInfoFactory::new();
    let mut uses = |at: usize| uses(&mut info, &function.code[at], pace.strides.get(&at) == Some(&0));
    let Some(first) = uses(start).1 else { return false };
    let (mut pending, mut seen) = (vec![(start, first)], HashSet::new());
    while let Some((from, home)) = pending.pop() {
        for at in function.successors(from).filter(|at| within.body.contains(at) && seen.insert((*at, home))) {
            let (inputs, output) = uses(at);
            if inputs.contains(&home) {
                if at == start {
                    return true;
                }
                pending.extend(output.map(|output| (at, output)));
            }
            let is_lost = function.is_call(at) && matches!(home, Home::Register(register) if !survives_calls(register));
            if output != Some(home) && !is_lost {
                pending.push((at, home));
            }
        }
    }
    false
}

fn survives_calls(register: Register) -> bool {
    matches!(register, Register::RBX | Register::RBP | Register::R12 | Register::R13 | Register::R14 | Register::R15)
}

/// The inputs and the output.
fn uses(
    info: &mut InstructionInfoFactory,
    instruction: &Instruction,
    has_fixed_address: bool,
) -> (Vec<Home>, Option<Home>) {
    let home = |at: u32| match instruction.op_kind(at) {
        OpKind::Register => Some(Home::Register(instruction.op_register(at).full_register())),
        OpKind::Memory if has_fixed_address => {
            Some(Home::Memory(instruction.memory_base(), instruction.memory_displacement64()))
        }
        _ => None,
    };
    let (info, name) = (info.info(instruction), name(instruction));
    // These keep the other lanes of a register, which nobody looks at.
    let merges =
        ["cvt", "sqrt", "round", "rndscale", "rcp", "rsqrt", "set"].iter().any(|start| name.starts_with(start));
    let last_input = (1..instruction.op_count()).rfind(|&at| instruction.op_kind(at) != OpKind::Immediate8);
    let first_input = if merges { last_input.unwrap_or(1) } else { 0 };
    let is_read = |&at: &u32| !matches!(info.op_access(at), OpAccess::None | OpAccess::Write | OpAccess::NoMemAccess);
    let mut inputs: Vec<_> = (first_input..instruction.op_count()).filter(is_read).filter_map(home).collect();
    if name == "lea" {
        inputs.extend(
            [instruction.memory_base(), instruction.memory_index()].map(|part| Home::Register(part.full_register())),
        );
    } else if is_constant(instruction) {
        inputs.clear();
    }
    let writes = instruction.op_count() > 0
        && !matches!(info.op0_access(), OpAccess::None | OpAccess::Read | OpAccess::CondRead);
    (inputs, writes.then(|| home(0)).flatten())
}
