//! Reads `objdump`'s listing of x86-64 code.

pub struct Function<'a> {
    symbol: &'a str,
    instructions: Vec<Instruction<'a>>,
}

struct Instruction<'a> {
    address: u64,
    mnemonic: &'a str,
    operands: &'a str,
}

pub fn functions(listing: &str) -> Vec<Function<'_>> {
    let mut functions = Vec::new();
    for line in listing.lines() {
        if let Some((_, symbol)) = line.strip_suffix(">:").and_then(|line| line.split_once(" <")) {
            functions.push(Function { symbol, instructions: Vec::new() });
        } else if let Some(function) = functions.last_mut() {
            function.instructions.extend(Instruction::parse(line));
        }
    }
    functions
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (address, text) = line.split_once(':')?;
        let address = u64::from_str_radix(address.trim(), 16).ok()?;
        let (mnemonic, operands) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        Some(Self { address, mnemonic, operands: operands.trim() })
    }

    fn jump_target(&self) -> Option<u64> {
        let target = self.operands.split(' ').next().filter(|_| self.mnemonic.starts_with('j'))?;
        u64::from_str_radix(target, 16).ok()
    }

    fn is_packed_arithmetic(&self, register: &str) -> bool {
        matches!(self.mnemonic, "vaddps" | "vsubps" | "vmulps" | "vdivps" | "vsqrtps")
            && self.operands.contains(register)
    }
}

impl Function<'_> {
    /// Whether the mangled symbol holds this identifier.
    pub fn names(&self, identifier: &str) -> bool {
        self.symbol.contains(&format!("{}{identifier}", identifier.len()))
    }

    /// Why the function does not count as vectorised over `register`s; `None` if it does.
    pub fn scalar_because(&self, register: &str) -> Option<&'static str> {
        let scattered =
            |instruction: &Instruction| ["gather", "scatter"].iter().any(|kind| instruction.mnemonic.contains(kind));
        if self.instructions.iter().any(scattered) {
            return Some("gathers or scatters single lanes");
        }
        let wide = |body: &[Instruction]| body.iter().any(|instruction| instruction.is_packed_arithmetic(register));
        (!self.loops().any(wide)).then_some("no loop has float arithmetic of the full width")
    }

    /// Whether a loop keeps anything on the stack.
    pub fn spills(&self) -> bool {
        self.loops().flatten().any(|instruction| instruction.operands.contains("(%rsp"))
    }

    /// The stretches between a backward jump and its target.
    fn loops(&self) -> impl Iterator<Item = &[Instruction<'_>]> {
        self.instructions.iter().enumerate().filter_map(|(end, jump)| {
            let before = &self.instructions[..end];
            let start = before.binary_search_by_key(&jump.jump_target()?, |instruction| instruction.address);
            Some(&before[start.ok()?..])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(before: &str, inside: &str) -> String {
        format!("0010 <f>:\n 10:\t{before}\n 14:\t{inside}\n 18:\tjne    14 <f+0x4>\n 1a:\tret\n")
    }

    fn is_vectorised(before: &str, inside: &str) -> bool {
        functions(&listing(before, inside))[0].scalar_because("%zmm").is_none()
    }

    #[test]
    fn only_a_use_of_the_stack_in_a_loop_is_a_spill() {
        let spills = |before: &str, inside: &str| functions(&listing(before, inside))[0].spills();
        assert!(spills("nop", "vmovups %ymm4,-0x28(%rsp)"));
        assert!(!spills("vmovups %ymm4,-0x28(%rsp)", "vmovups %ymm4,(%rax)"));
    }

    #[test]
    fn only_full_width_arithmetic_in_a_loop_counts() {
        let wide = "vaddps (%rax),%zmm0,%zmm1";
        assert!(is_vectorised("nop", wide));
        assert!(!is_vectorised(wide, "vaddss (%rax),%xmm0,%xmm1"));
        assert!(!is_vectorised("nop", "vaddps (%rax),%ymm0,%ymm1"));
        assert!(!is_vectorised("nop", "vmovups (%rax),%zmm0"));
        assert!(!is_vectorised("vgatherdps (%rax,%zmm2,4),%zmm0{%k1}", wide));
    }
}
