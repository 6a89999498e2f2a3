//! A linked file: its symbols, its instructions, and where in the source each came from.

use anyhow::{Result, anyhow, ensure};
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction};
use object::read::archive::ArchiveFile;
use object::{
    Architecture, BinaryFormat, Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolKind,
};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub const UNSUPPORTED: &str = "`cargo ecs` reads only code for x86-64 Linux";

pub struct Binary {
    bytes: Vec<u8>,
    /// Addresses, and where the first is in `bytes`.
    segments: Vec<(Range<u64>, usize)>,
    /// By demangled name.
    pub functions: BTreeMap<String, u64>,
    /// The name and the size at each address.
    symbols: HashMap<u64, (String, u64)>,
    /// The pointers that the loader fills in.
    slots: HashMap<u64, Callee>,
    debug: addr2line::Loader,
}

#[derive(Clone)]
pub struct Callee {
    pub name: String,
    /// `None` if it is in another file.
    pub address: Option<u64>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
    /// In bytes from 1, or 0 if it is unknown.
    pub column: u32,
}

/// One of the functions that were inlined to make an instruction.
#[derive(PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: String,
    pub place: Option<Place>,
}

/// Generic arguments are written one way, whether the path names a value or a type.
fn demangle(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol)).replace("::<", "<")
}

/// The names in a library's own object files, or `None` if link-time optimisation has left it with none.
pub fn names_in_archive(path: &Path) -> Result<Option<HashSet<String>>> {
    let (bytes, mut names) = (std::fs::read(path)?, HashSet::new());
    for member in ArchiveFile::parse(&*bytes)?.members() {
        let member = member?;
        if member.name().ends_with(b".o") {
            let Ok(file) = object::File::parse(member.data(&*bytes)?) else { return Ok(None) };
            names.extend(file.symbols().filter_map(|symbol| symbol.name().ok()).map(demangle));
        }
    }
    Ok(Some(names))
}

impl Binary {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let file = object::File::parse(&*bytes).ok();
        let file =
            file.filter(|file| (file.format(), file.architecture()) == (BinaryFormat::Elf, Architecture::X86_64));
        let file = file.ok_or_else(|| anyhow!(UNSUPPORTED))?;
        ensure!(file.has_debug_symbols(), "the linker has stripped it");

        let (mut functions, mut symbols) = (BTreeMap::new(), HashMap::new());
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition()) {
            let name = demangle(symbol.name()?);
            functions.insert(name.clone(), symbol.address());
            symbols.insert(symbol.address(), (name, symbol.size()));
        }
        let mut slots = HashMap::new();
        for (slot, relocation) in file.dynamic_relocations().into_iter().flatten() {
            if let (RelocationTarget::Symbol(index), Some(table)) = (relocation.target(), file.dynamic_symbol_table()) {
                let symbol = table.symbol_by_index(index)?;
                let address = symbol.is_definition().then(|| symbol.address());
                slots.insert(slot, Callee { name: demangle(symbol.name()?), address });
            } else if let Some((name, _)) = symbols.get(&(relocation.addend() as u64)) {
                slots.insert(slot, Callee { name: name.clone(), address: Some(relocation.addend() as u64) });
            }
        }
        let segments = file.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            (segment.address()..segment.address() + size, offset as usize)
        });
        let (segments, debug) = (segments.collect(), addr2line::Loader::new(path).map_err(|error| anyhow!("{error}"))?);
        Ok(Self { bytes, segments, functions, symbols, slots, debug })
    }

    /// The bytes from an address to the end of its segment.
    pub fn data(&self, address: u64) -> &[u8] {
        let Some((range, offset)) = self.segments.iter().find(|(range, _)| range.contains(&address)) else {
            return &[];
        };
        let at = |address: u64| offset + (address - range.start) as usize;
        self.bytes.get(at(address)..at(range.end)).unwrap_or_default()
    }

    fn decode(&self, address: u64) -> impl Iterator<Item = Instruction> {
        Decoder::with_ip(64, self.data(address), address, DecoderOptions::NONE).into_iter()
    }

    pub fn instructions(&self, function: u64) -> Vec<Instruction> {
        let end = function + self.symbols.get(&function).map_or(0, |(_, size)| *size);
        self.decode(function).take_while(|instruction| instruction.ip() < end).collect()
    }

    /// The function at an address, or the one that the linker's stub there jumps to.
    pub fn function_at(&self, address: u64) -> Option<Callee> {
        match self.symbols.get(&address) {
            Some((name, _)) => Some(Callee { name: name.clone(), address: Some(address) }),
            None => self.function_in(
                self.decode(address).take(2).find(Instruction::is_ip_rel_memory_operand)?.ip_rel_memory_address(),
            ),
        }
    }

    /// The function that a pointer at this address points to.
    pub fn function_in(&self, slot: u64) -> Option<Callee> {
        let fixed = || {
            let address = u64::from_le_bytes(*self.data(slot).first_chunk()?);
            Some(Callee { name: self.symbols.get(&address)?.0.clone(), address: Some(address) })
        };
        self.slots.get(&slot).cloned().or_else(fixed)
    }

    /// A panic does not.
    pub fn returns(&self, callee: &Callee) -> bool {
        let Some(address) = callee.address else { return callee.name != "abort" };
        let code = self.instructions(address);
        let Some(last) = code.last() else { return true };
        code.iter().any(|instruction| match instruction.flow_control() {
            FlowControl::Return | FlowControl::IndirectBranch => true,
            FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch => {
                !(address..last.next_ip()).contains(&instruction.near_branch_target())
            }
            _ => false,
        })
    }

    /// The innermost comes first.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let Ok(mut found) = self.debug.find_frames(address) else { return Vec::new() };
        let frames = std::iter::from_fn(|| found.next().ok().flatten()).map(|frame| Frame {
            function: frame.function.and_then(|name| Some(demangle(&name.raw_name().ok()?))).unwrap_or_default(),
            place: frame.location.and_then(|at| {
                Some(Place {
                    file: at.file?.into(),
                    line: at.line.filter(|&line| line > 0)?,
                    column: at.column.unwrap_or(0),
                })
            }),
        });
        frames.collect()
    }
}
