//! The blocks, loops and values of a function. Blocks are known by their index.

use super::debug::{self, Frame};
use super::instruction::Instruction;
use super::module::Module;
use super::program::Definition;
use petgraph::Direction::Incoming;
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, Walker};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

pub struct Function<'a> {
    pub module: &'a Module,
    pub attributes: &'a str,
    blocks: Vec<Vec<Instruction<'a>>>,
    /// The block of each value, and its position there.
    values: HashMap<&'a str, (usize, usize)>,
    /// Has only what runs without a panic having begun.
    graph: DiGraphMap<usize, ()>,
    frames: RefCell<HashMap<Option<usize>, Rc<[Frame]>>>,
}

#[derive(Clone)]
pub struct Loop {
    pub header: usize,
    pub body: BTreeSet<usize>,
}

impl<'a> Function<'a> {
    pub fn parse(Definition { module, text, .. }: Definition<'a>) -> Self {
        let (header, body) = text.split_once('\n').unwrap_or_default();
        let (mut blocks, mut labels) = (Vec::<Vec<_>>::new(), HashMap::new());
        let (mut lines, mut end) = (body.split_inclusive('\n').peekable(), 0);
        while let Some(line) = lines.next() {
            let start = end;
            end += line.len();
            if line.starts_with("  ") {
                // A `switch` or an `invoke` goes on over several lines.
                while let Some(more) = lines.next_if(|next| next.starts_with("   ") || next.starts_with("  ]")) {
                    end += more.len();
                }
                let own = body[start..end].split("\n    #dbg").next().unwrap_or_default();
                if blocks.is_empty() {
                    blocks.push(Vec::new());
                }
                blocks.last_mut().into_iter().for_each(|block| block.push(Instruction::parse(own)));
            } else if let Some((label, _)) = line.split(" ; preds").next().and_then(|line| line.rsplit_once(':'))
                && !line.starts_with(';')
            {
                labels.insert(label, blocks.len());
                blocks.push(Vec::new());
            }
        }
        let mut graph = DiGraphMap::new();
        let mut pending = if blocks.is_empty() { vec![] } else { vec![graph.add_node(0)] };
        while let Some(at) = pending.pop() {
            for &next in blocks[at].last().into_iter().flat_map(Instruction::targets).filter_map(|to| labels.get(to)) {
                pending.extend((!graph.contains_node(next)).then_some(next));
                graph.add_edge(at, next, ());
            }
        }
        let values = blocks.iter().enumerate().flat_map(|(block, code)| {
            code.iter().enumerate().filter_map(move |(at, instruction)| Some((instruction.result?, (block, at))))
        });
        let (values, attributes) = (values.collect(), module.attributes(header));
        Self { module, attributes, blocks, values, graph, frames: RefCell::default() }
    }

    pub fn block(&self, block: usize) -> &[Instruction<'a>] {
        &self.blocks[block]
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.graph.nodes().flat_map(|block| &self.blocks[block])
    }

    /// The instruction that computes a value, with its block.
    pub fn source(&self, value: &str) -> Option<(usize, &Instruction<'a>)> {
        self.values.get(value).map(|&(block, at)| (block, &self.blocks[block][at]))
    }

    pub fn frames(&self, instruction: &Instruction<'_>) -> Rc<[Frame]> {
        let location = instruction.metadata("dbg");
        self.frames.borrow_mut().entry(location).or_insert_with(|| debug::frames(self.module, location).into()).clone()
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.graph.neighbors(block)
    }

    pub fn leads_to(&self, from: usize, to: usize) -> bool {
        has_path_connecting(&self.graph, from, to, None)
    }

    /// The call that panics, if no way on from here returns.
    pub fn panic_from(&self, start: usize) -> Option<&Instruction<'a>> {
        let onward: Vec<_> = Bfs::new(&self.graph, start).iter(&self.graph).map(|block| &self.blocks[block]).collect();
        let mut code = onward.iter().copied().flatten();
        let is_real_call = |call: &&Instruction<'_>| call.is_call() && call.intrinsic().is_none();
        code.clone().all(|instruction| instruction.opcode != "ret").then(|| code.rfind(is_real_call))?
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
        let is_loop = |cycle: &Vec<usize>| cycle.len() > 1 || self.graph.contains_edge(cycle[0], cycle[0]);
        let loops = cycles.into_iter().filter(is_loop).map(|cycle| {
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
