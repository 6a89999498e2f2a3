//! The branches, calls and loops of a function. Instructions are known by their index.

use crate::binary::{Binary, Callee};
use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind};
use petgraph::Direction::Incoming;
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, Reversed, Walker};
use std::collections::BTreeSet;

pub struct Function<'a> {
    pub binary: &'a Binary,
    pub code: Vec<Instruction>,
    /// Has only what runs without a panic having begun.
    graph: DiGraphMap<usize, ()>,
}

pub struct Loop {
    pub header: usize,
    pub body: BTreeSet<usize>,
}

impl<'a> Function<'a> {
    pub fn new(binary: &'a Binary, address: u64) -> Self {
        let mut function = Self { binary, code: binary.instructions(address), graph: DiGraphMap::new() };
        let mut pending = if function.code.is_empty() { vec![] } else { vec![function.graph.add_node(0)] };
        while let Some(at) = pending.pop() {
            for next in function.find_successors(at) {
                pending.extend((!function.graph.contains_node(next)).then_some(next));
                function.graph.add_edge(at, next, ());
            }
        }
        function
    }

    fn index(&self, address: u64) -> Option<usize> {
        self.code.binary_search_by_key(&address, Instruction::ip).ok()
    }

    fn find_successors(&self, at: usize) -> Vec<usize> {
        let instruction = &self.code[at];
        let (next, target) = (self.index(instruction.next_ip()), self.index(instruction.near_branch_target()));
        match instruction.flow_control() {
            FlowControl::Return | FlowControl::Exception | FlowControl::Interrupt => vec![],
            FlowControl::UnconditionalBranch => target.into_iter().collect(),
            FlowControl::ConditionalBranch => next.into_iter().chain(target).collect(),
            FlowControl::IndirectBranch if instruction.is_ip_rel_memory_operand() => vec![],
            FlowControl::IndirectBranch => self.jump_table_targets(),
            _ if self.diverges(at) => vec![],
            _ => next.into_iter().collect(),
        }
    }

    /// Those of every table in the function. A table holds offsets from its own start.
    fn jump_table_targets(&self) -> Vec<usize> {
        let tables =
            self.code.iter().filter(|load| load.mnemonic() == Mnemonic::Lea && load.is_ip_rel_memory_operand());
        let targets = tables.map(Instruction::ip_rel_memory_address).flat_map(|table| {
            let offsets = self.binary.data(table).as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes));
            offsets.map_while(move |offset| self.index(table.wrapping_add_signed(offset.into())))
        });
        targets.collect()
    }

    pub fn is_call(&self, at: usize) -> bool {
        self.code[at].mnemonic() == Mnemonic::Call
    }

    fn diverges(&self, at: usize) -> bool {
        self.is_call(at) && self.callee(at).is_some_and(|callee| !self.binary.returns(&callee))
    }

    /// `None` for a pointer that is known only at run time.
    pub fn callee(&self, call: usize) -> Option<Callee> {
        let mut source = &self.code[call];
        if source.op0_kind() == OpKind::Register {
            // The compiler loads the address once, before the loop.
            let before = Bfs::new(Reversed(&self.graph), call).iter(Reversed(&self.graph));
            let sets_it = |earlier: &&Instruction| {
                matches!(earlier.mnemonic(), Mnemonic::Mov | Mnemonic::Lea)
                    && earlier.op0_register() == source.op0_register()
            };
            source = before.map(|at| &self.code[at]).find(sets_it)?;
        }
        match (source.is_ip_rel_memory_operand(), source.mnemonic()) {
            (true, Mnemonic::Lea) => self.binary.function_at(source.ip_rel_memory_address()),
            (true, _) => self.binary.function_in(source.ip_rel_memory_address()),
            (false, _) if source.is_call_near() => self.binary.function_at(source.near_branch_target()),
            (false, _) => None,
        }
    }

    pub fn successors(&self, at: usize) -> impl Iterator<Item = usize> {
        self.graph.neighbors(at)
    }

    pub fn leads_to(&self, from: usize, to: usize) -> bool {
        has_path_connecting(&self.graph, from, to, None)
    }

    /// The call that panics, if every way on from here ends in one.
    pub fn panic_from(&self, start: usize) -> Option<usize> {
        let mut ends =
            Bfs::new(&self.graph, start).iter(&self.graph).filter(|&at| self.successors(at).next().is_none());
        let first = ends.next().filter(|&at| self.is_call(at))?;
        ends.all(|at| self.is_call(at)).then_some(first)
    }

    pub fn outer_loops(&self) -> Vec<Loop> {
        self.loops_among(&self.graph.nodes().collect())
    }

    pub fn loops_within(&self, outer: &Loop) -> Vec<Loop> {
        self.loops_among(&outer.body.iter().copied().filter(|&at| at != outer.header).collect())
    }

    fn loops_among(&self, nodes: &BTreeSet<usize>) -> Vec<Loop> {
        let edges = self.graph.all_edges().filter(|(from, to, ())| nodes.contains(from) && nodes.contains(to));
        let cycles = kosaraju_scc(&DiGraphMap::<usize, ()>::from_edges(edges.map(|(from, to, ())| (from, to))));
        let loops = cycles.into_iter().filter(|cycle| cycle.len() > 1).map(|cycle| {
            let body = BTreeSet::from_iter(cycle);
            let is_entered =
                |&at: &usize| self.graph.neighbors_directed(at, Incoming).any(|from| !body.contains(&from));
            Loop { header: body.iter().copied().find(is_entered).unwrap_or(0), body }
        });
        let mut loops: Vec<_> = loops.collect();
        loops.sort_by_key(|found| found.header);
        loops
    }
}
