//! What a target's code generator will make of an instruction. IR has vector forms even of those that no CPU has.

use crate::ir::function::Function;
use crate::ir::instruction::Instruction;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Arithmetic, logic or a comparison, on every lane.
    Packed,
    /// Moves values between lanes, or between single lanes and memory.
    Shuffle,
    /// Arithmetic or a comparison on one float.
    ScalarFloat,
    /// Of floats to integers, one lane at a time.
    Cast,
    /// Of integers by a variable, one lane at a time.
    Division,
    /// Of a function, or of the C library in place of an instruction.
    Call,
    Other,
}

/// The largest copy that is made with loads and stores.
const INLINE_COPY_BYTES: u64 = 256;

/// What the CPU that a function is compiled for can do.
#[derive(Clone, Copy)]
pub struct Target {
    rounds: bool,
    fuses: bool,
    /// Whether vectors of floats become integers as `as` demands, with saturation.
    saturates: bool,
}

pub fn is_x86(triple: &str) -> bool {
    triple.starts_with("x86_64") || triple.starts_with("i686")
}

impl Target {
    pub fn of(function: &Function<'_>) -> Self {
        let has = |feature: &str| function.attributes.contains(feature);
        let is_cpu = |names: &[&str]| names.iter().any(|name| has(&format!("\"target-cpu\"=\"{name}\"")));
        let triple = &function.module.triple;
        let has_only_sse2 = is_cpu(&["x86-64", "pentium4"]);
        let is_before_avx2 = has_only_sse2 || is_cpu(&["x86-64-v2", "penryn"]);
        match is_x86(triple) {
            true => Self {
                rounds: !has_only_sse2 || has("+sse4.1") || has("+avx"),
                fuses: !is_before_avx2 || has("+fma"),
                saturates: false,
            },
            false => Self { rounds: true, fuses: !triple.starts_with("wasm"), saturates: true },
        }
    }

    /// The function of the C library that stands in for an instruction, by its name for `f64`.
    pub fn c_function<'a>(self, instruction: &Instruction<'a>) -> Option<&'a str> {
        let Some(name) = instruction.intrinsic() else { return (instruction.opcode == "frem").then_some("fmod") };
        let is_called = match name {
            "sin" | "cos" | "sincos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "sinh" | "cosh" | "tanh"
            | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "pow" | "powi" | "ldexp" => true,
            "floor" | "ceil" | "trunc" | "round" | "rint" | "roundeven" | "nearbyint" => !self.rounds,
            "fma" => !self.fuses,
            "memcpy" | "memmove" | "memset" => {
                let length = instruction.arguments.rsplit(", ").nth(1).and_then(|typed| typed.rsplit(' ').next());
                length.and_then(|bytes| bytes.parse::<u64>().ok()).is_none_or(|bytes| bytes > INLINE_COPY_BYTES)
            }
            _ => false,
        };
        is_called.then_some(name)
    }

    pub fn kind(self, instruction: &Instruction<'_>) -> Kind {
        let is_vector = instruction.lanes() > 1;
        let has_variable_divisor = || instruction.arguments.rsplit(", ").next().is_some_and(|it| it.starts_with('%'));
        match instruction.intrinsic().unwrap_or(instruction.opcode) {
            _ if self.c_function(instruction).is_some() => Kind::Call,
            "call" | "invoke" if !instruction.is_assembly() => Kind::Call,
            "sdiv" | "udiv" | "srem" | "urem" if has_variable_divisor() => Kind::Division,
            "fptosi" | "fptoui" if instruction.is_call() && !self.saturates => Kind::Cast,
            "shufflevector" | "insertelement" | "extractelement" => Kind::Shuffle,
            "masked"
                if instruction.callee().is_some_and(|name| name.contains("gather") || name.contains("scatter")) =>
            {
                Kind::Shuffle
            }
            "load" | "store" | "masked" | "phi" | "bitcast" | "freeze" | "getelementptr" => Kind::Other,
            _ if is_vector => Kind::Packed,
            "fadd" | "fsub" | "fmul" | "fdiv" | "fcmp" | "sqrt" | "minnum" | "maxnum" => Kind::ScalarFloat,
            _ => Kind::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::module::Module;
    use crate::ir::program::definitions;

    #[test]
    fn an_instruction_costs_what_its_target_makes_of_it() {
        let kinds = |triple: &str, attributes: &str| {
            let module = Module::parse(format!(
                "target triple = \"{triple}\"
define void @f() #0 {{
start:
  %a = call <4 x float> @llvm.floor.v4f32(<4 x float> %x)
  %b = call <4 x i32> @llvm.fptosi.sat.v4i32.v4f32(<4 x float> %x)
  %c = call <4 x float> @llvm.sin.v4f32(<4 x float> %x)
  %d = udiv <4 x i32> %b, %b
  %e = udiv <4 x i32> %b, splat (i32 7)
}}
attributes #0 = {{ {attributes} }}
"
            ));
            let function = Function::parse(definitions(&module).next().unwrap());
            function.instructions().map(|instruction| Target::of(&function).kind(instruction)).collect::<Vec<_>>()
        };
        use Kind::*;
        let (windows, plain) = ("x86_64-pc-windows-msvc", r#""target-cpu"="x86-64""#);
        assert_eq!(kinds(windows, plain), [Call, Cast, Call, Division, Packed]);
        assert_eq!(kinds(windows, &format!(r#"{plain} "target-features"="+avx2""#))[..2], [Packed, Cast]);
        assert_eq!(kinds("arm64-apple-macosx11.0.0", ""), [Packed, Packed, Call, Division, Packed]);
    }
}
