//! Sorts instructions by what they do with vector registers.

use iced_x86::{Instruction, OpKind, Register};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Arithmetic, logic or a comparison, on every lane.
    Packed,
    /// Moves values between lanes, or between single lanes and memory.
    Shuffle,
    /// Arithmetic or a comparison on one float.
    ScalarFloat,
    /// One float to an integer.
    Cast,
    /// Of integers.
    Division,
    Other,
}

/// The mnemonic in lower case, without the `v` of AVX.
pub fn name(instruction: &Instruction) -> String {
    format!("{:?}", instruction.mnemonic()).trim_start_matches('V').to_lowercase()
}

pub fn registers(instruction: &Instruction) -> impl Iterator<Item = Register> {
    (0..instruction.op_count()).map(|at| instruction.op_register(at)).filter(|&register| register != Register::None)
}

pub fn has_memory_operand(instruction: &Instruction) -> bool {
    instruction.op_kinds().any(|kind| kind == OpKind::Memory)
}

/// The bytes in its widest vector register, or 0.
pub fn width(instruction: &Instruction) -> usize {
    registers(instruction).filter(|register| register.is_vector_register()).map(Register::size).max().unwrap_or(0)
}

/// Such as `xor eax, eax`, whose result does not depend on the register.
pub fn is_constant(instruction: &Instruction) -> bool {
    let (name, last) = (name(instruction), instruction.op_count().saturating_sub(1));
    (name.contains("xor") || name.starts_with("pcmpeq"))
        && !has_memory_operand(instruction)
        && instruction.op_register(last) == instruction.op_register(last.saturating_sub(1))
}

pub fn kind(instruction: &Instruction) -> Kind {
    const SHUFFLES: [&str; 14] = [
        "shuf", "perm", "insert", "extract", "pinsr", "pextr", "unpck", "align", "gather", "scatter", "dup", "movlh",
        "movhl", "movhp",
    ];
    let name = name(instruction);
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is_fixed_blend = has(&["blend"]) && instruction.op_kinds().any(|kind| kind == OpKind::Immediate8);
    match () {
        () if name == "div" || name == "idiv" => Kind::Division,
        () if width(instruction) == 0 || is_constant(instruction) => Kind::Other,
        () if has(&SHUFFLES) || is_fixed_blend => Kind::Shuffle,
        () if has(&["mov", "broadcast"]) => Kind::Other,
        () if has(&["ss2si", "sd2si", "ss2usi", "sd2usi"]) => Kind::Cast,
        () if !name.starts_with('p') && (name.ends_with("ss") || name.ends_with("sd")) => Kind::ScalarFloat,
        () => Kind::Packed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use iced_x86::Decoder;

    #[test]
    fn instructions_are_told_apart() {
        let cases: [(&str, &[u8], Kind); 8] = [
            ("vaddps ymm0, ymm1, ymm2", &[0xc5, 0xf4, 0x58, 0xc2], Kind::Packed),
            ("vaddss xmm0, xmm1, xmm2", &[0xc5, 0xf2, 0x58, 0xc2], Kind::ScalarFloat),
            ("pmaxsd xmm0, xmm1", &[0x66, 0x0f, 0x38, 0x3d, 0xc1], Kind::Packed),
            ("vxorps xmm0, xmm1, xmm1", &[0xc5, 0xf0, 0x57, 0xc1], Kind::Other),
            ("vxorps xmm0, xmm1, xmm2", &[0xc5, 0xf0, 0x57, 0xc2], Kind::Packed),
            ("shufps xmm0, xmm1, 0", &[0x0f, 0xc6, 0xc1, 0], Kind::Shuffle),
            ("cvttss2si eax, xmm0", &[0xf3, 0x0f, 0x2c, 0xc0], Kind::Cast),
            ("div ecx", &[0xf7, 0xf1], Kind::Division),
        ];
        for (text, bytes, expected) in cases {
            assert_eq!(kind(&Decoder::new(64, bytes, 0).decode()), expected, "{text}");
        }
    }
}
