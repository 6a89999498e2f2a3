//! How far one pass of a loop advances.
//!
//! A counter may count items or bytes, up or down, in a register or on the stack. So the integer instructions are
//! run on sums of unknowns, up to the loop and then twice round it, and the two passes are compared.

use super::flow::{Function, Loop};
use super::kinds::{has_memory_operand, is_constant};
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register, RflagsBits};
use std::collections::{BTreeMap, HashMap, HashSet};

pub struct Pace {
    /// The items that a pass handles, if the loop counts towards a length.
    pub items: Option<u64>,
    /// For each access to memory, the bytes that its address advances by, if that is constant.
    pub strides: BTreeMap<usize, u64>,
}

/// Every unknown is taken for a multiple of this, so that rounding it down to whole vectors leaves it as it is.
const UNIT: i64 = 1 << 12;
/// The function's first argument.
const LENGTH: u32 = 1;
const CONSTANT: u32 = 0;

/// The factor of each unknown, none of them 0.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Sum(BTreeMap<u32, i64>);

impl Sum {
    fn of(unknown: u32, factor: i64) -> Self {
        Self((factor != 0).then_some((unknown, factor)).into_iter().collect())
    }

    fn plus(mut self, other: &Self, times: i64) -> Self {
        for (&unknown, factor) in &other.0 {
            let own = self.0.entry(unknown).or_default();
            *own = own.wrapping_add(factor.wrapping_mul(times));
        }
        self.0.retain(|_, factor| *factor != 0);
        self
    }

    fn times(&self, factor: i64) -> Self {
        Self::default().plus(self, factor)
    }

    fn offset(&self) -> i64 {
        self.0.get(&CONSTANT).copied().unwrap_or(0)
    }

    fn constant(&self) -> Option<i64> {
        self.0.keys().all(|&unknown| unknown == CONSTANT).then(|| self.offset())
    }

    fn masked(&self, mask: i64) -> Self {
        match mask & UNIT {
            0 => Self::of(CONSTANT, self.offset() & mask),
            _ => self.clone().plus(&Self::of(CONSTANT, self.offset() & !mask & (UNIT - 1)), -1),
        }
    }

    fn shifted_right(&self, bits: i64) -> Option<Self> {
        let exact = |(&unknown, &factor): (&u32, &i64)| {
            (unknown == CONSTANT || i64::from(factor.trailing_zeros()) >= bits).then_some((unknown, factor >> bits))
        };
        Some(Self(self.0.iter().map(exact).collect::<Option<_>>()?).times(1))
    }
}

#[derive(Clone, Default)]
struct State {
    registers: HashMap<Register, Sum>,
    memory: HashMap<Sum, Sum>,
    /// What the flags compare with 0.
    flags: Option<Sum>,
}

/// What each instruction saw on one pass.
#[derive(Default)]
struct Pass {
    addresses: BTreeMap<usize, Sum>,
    exits: BTreeMap<usize, Sum>,
}

struct Machine<'a> {
    function: &'a Function<'a>,
    info: InstructionInfoFactory,
    unknowns: u32,
}

pub fn measure(function: &Function<'_>, target: &Loop) -> Pace {
    let mut machine = Machine { function, info: InstructionInfoFactory::new(), unknowns: LENGTH };
    let mut state = State::default();
    state
        .registers
        .extend(Register::values().filter(|register| register.is_gpr64()).map(|register| (register, machine.fresh())));
    state.registers.insert(Register::RDI, Sum::of(LENGTH, UNIT));
    if target.header != 0 {
        state = machine.walk(state, 0, target, &mut Pass::default());
    }
    let [first, second] = [(); 2].map(|()| {
        let mut pass = Pass::default();
        state = machine.walk(std::mem::take(&mut state), target.header, target, &mut pass);
        pass
    });
    let step = |before: &Sum, after: Option<&Sum>| Some(after?.clone().plus(before, -1).constant()?.unsigned_abs());
    let counts = first.exits.iter().filter_map(|(at, left)| {
        let step = step(left, second.exits.get(at)).filter(|&step| step > 0)?;
        let (&unknown, factor) = left.0.iter().find(|(unknown, _)| **unknown != CONSTANT)?;
        Some((unknown != LENGTH, step.checked_mul(UNIT as u64)? / factor.unsigned_abs()))
    });
    let strides =
        first.addresses.iter().filter_map(|(at, address)| Some((*at, step(address, second.addresses.get(at))?)));
    Pace { items: counts.min().map(|(_, items)| items.max(1)), strides: strides.collect() }
}

impl Machine<'_> {
    fn fresh(&mut self) -> Sum {
        self.unknowns += 1;
        Sum::of(self.unknowns, UNIT)
    }

    /// Runs each instruction once, on the first path that reaches it. Returns the first state to reach the header.
    fn walk(&mut self, state: State, start: usize, target: &Loop, pass: &mut Pass) -> State {
        let (mut pending, mut seen, mut arrived) = (vec![(start, state)], HashSet::from([start]), None);
        while let Some((at, mut state)) = pending.pop() {
            let instruction = &self.function.code[at];
            if has_memory_operand(instruction) && !matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Nop) {
                pass.addresses.insert(at, self.address(&state, instruction));
            }
            self.run(&mut state, instruction);
            let mut onward = Vec::new();
            for next in self.function.successors(at) {
                if next == target.header {
                    arrived.get_or_insert_with(|| state.clone());
                } else if start == target.header && !target.body.contains(&next) {
                    pass.exits.extend(state.flags.clone().map(|flags| (at, flags)));
                } else if seen.insert(next) {
                    onward.push(next);
                }
            }
            pending.extend(onward.iter().copied().zip(std::iter::repeat_n(state, onward.len())));
        }
        arrived.unwrap_or_default()
    }

    fn register(&mut self, state: &State, register: Register) -> Sum {
        match register {
            Register::None | Register::RIP => Sum::default(),
            _ => state.registers.get(&register.full_register()).cloned().unwrap_or_else(|| self.fresh()),
        }
    }

    fn address(&mut self, state: &State, instruction: &Instruction) -> Sum {
        Sum::of(CONSTANT, instruction.memory_displacement64() as i64)
            .plus(&self.register(state, instruction.memory_base()), 1)
            .plus(&self.register(state, instruction.memory_index()), instruction.memory_index_scale().into())
    }

    fn operand(&mut self, state: &mut State, instruction: &Instruction, at: u32) -> Sum {
        match instruction.op_kind(at) {
            OpKind::Register => self.register(state, instruction.op_register(at)),
            OpKind::Memory => {
                let address = self.address(state, instruction);
                state.memory.entry(address).or_insert_with(|| self.fresh()).clone()
            }
            OpKind::Immediate32 => Sum::of(CONSTANT, (instruction.immediate32() as i32).into()),
            _ => Sum::of(CONSTANT, instruction.try_immediate(at).unwrap_or(0) as i64),
        }
    }

    /// `None` if it is no sum.
    fn result(&mut self, state: &mut State, instruction: &Instruction) -> Option<Sum> {
        use Mnemonic as M;
        if instruction.mnemonic() == M::Lea {
            return Some(self.address(state, instruction));
        }
        let operands: Vec<_> = (0..instruction.op_count()).map(|at| self.operand(state, instruction, at)).collect();
        Some(match (instruction.mnemonic(), &operands[..]) {
            (M::Xor, _) if is_constant(instruction) => Sum::default(),
            (M::Mov | M::Movzx | M::Movsxd, [_, b]) => b.clone(),
            (M::Add, [a, b]) => a.clone().plus(b, 1),
            (M::Or, [a, b]) if b.constant().is_some() => a.clone().plus(b, 1),
            (M::Sub | M::Cmp, [a, b]) => a.clone().plus(b, -1),
            (M::Inc, [a]) => a.clone().plus(&Sum::of(CONSTANT, 1), 1),
            (M::Dec, [a]) => a.clone().plus(&Sum::of(CONSTANT, 1), -1),
            (M::Neg, [a]) => a.times(-1),
            (M::Not, [a]) => Sum::of(CONSTANT, -1).plus(a, -1),
            (M::Imul, [.., a, b]) => a.times(b.constant()?),
            (M::Shl, [a, b]) => a.times(1 << (b.constant()? & 63)),
            (M::Shr | M::Sar, [a, b]) => a.shifted_right(b.constant()? & 63)?,
            (M::Test, [a, b]) if a == b => a.clone(),
            (M::And, [a, b]) => b.constant().map(|mask| a.masked(mask)).or_else(|| Some(b.masked(a.constant()?)))?,
            // Chooses how many items are left for the loop that follows.
            (M::Cmove | M::Cmovne, [a, b]) if a.constant().is_some() && b.constant().is_some() => a.clone(),
            _ => return None,
        })
    }

    fn run(&mut self, state: &mut State, instruction: &Instruction) {
        let is_integer = super::kinds::width(instruction) == 0;
        let result = if is_integer { self.result(state, instruction) } else { None };
        let address = (instruction.op0_kind() == OpKind::Memory).then(|| self.address(state, instruction));
        let info = self.info.info(instruction);
        let writes =
            |access| !matches!(access, OpAccess::None | OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess);
        let writes_first = instruction.op_count() > 0 && writes(info.op0_access());
        let mut written: Vec<_> = info
            .used_registers()
            .iter()
            .filter(|used| writes(used.access()))
            .map(|used| used.register().full_register())
            .collect();
        if instruction.mnemonic() == Mnemonic::Call {
            use Register as R;
            written = vec![R::RAX, R::RCX, R::RDX, R::RSI, R::RDI, R::R8, R::R9, R::R10, R::R11];
        } else if instruction.is_stack_instruction() {
            let moved = Sum::of(CONSTANT, instruction.stack_pointer_increment().into());
            state.registers.insert(Register::RSP, self.register(state, Register::RSP).plus(&moved, 1));
            written.retain(|&register| register != Register::RSP);
        }
        for register in written.into_iter().filter(|register| register.is_gpr64()) {
            let value = result.clone().filter(|_| register == instruction.op0_register().full_register());
            state.registers.insert(register, value.unwrap_or_else(|| self.fresh()));
        }
        if let (true, Some(address)) = (writes_first, address) {
            match &result {
                Some(value) => state.memory.insert(address, value.clone()),
                None => state.memory.remove(&address),
            };
        }
        if instruction.rflags_modified() != RflagsBits::NONE {
            state.flags = result;
        }
    }
}
