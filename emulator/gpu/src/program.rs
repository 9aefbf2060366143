//! Decodes a kernel's machine code into basic blocks of closures, and runs a block. A block is
//! decoded when a wave first reaches it. An instruction that is not emulated faults only if it is
//! executed.

use std::sync::OnceLock;

use anyhow::{Context as _, Result, anyhow, ensure};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::{
    Counts, Gpu,
    descriptor::Descriptor,
    dialect::Dialect,
    disassembler::Disassembler,
    hazards::Pipeline,
    instructions::{self, Action},
    memory::Global,
    statement::{Site, Statement},
    transitions::Transitions,
    usage::Usage,
    waits::{Counter, Footprint, Waits},
    wave::{Context, Flow},
};

pub(crate) struct Program {
    gpu: &'static Gpu,
    entry: u64,
    vgprs: usize,
    accum_offset: usize,
    /// An append-only vector, so that one thread can add a block while others run earlier ones.
    blocks: boxcar::Vec<Block>,
    indices: RwLock<FxHashMap<u64, usize>>,
}

/// Caches the address and the index of a successor block, which saves looking it up.
pub(crate) type Link = OnceLock<(u64, usize)>;

/// What is known of an instruction, besides how to run it.
pub(crate) struct Line {
    /// Its offset from the kernel's entry.
    pub(crate) offset: i64,
    text: String,
    pub(crate) usage: Usage,
    pub(crate) footprint: Footprint,
    pub(crate) awaits: Vec<(Counter, u64)>,
}

#[derive(Default)]
pub(crate) struct Block {
    /// Each instruction that does something, with its index in the listing.
    actions: Vec<(Action, usize)>,
    pub(crate) listing: Vec<Line>,
    pub(crate) pipelines: Transitions<Pipeline>,
    pub(crate) waits: Transitions<Waits>,
    pub(crate) counts: Counts,
    /// How much of a wave's time slice the block uses.
    pub(crate) duration: u64,
    /// The address that follows it.
    pub(crate) end: u64,
    pub(crate) next: Link,
    /// The block that it jumped to first. An indirect jump to another address is looked up each
    /// time.
    pub(crate) target: Link,
}

impl Program {
    pub(crate) fn new(gpu: &'static Gpu, descriptor: &Descriptor) -> Program {
        let (blocks, indices) = Default::default();
        let &Descriptor { entry, vgprs, accum_offset, .. } = descriptor;
        Program { gpu, entry, vgprs, accum_offset, blocks, indices }
    }

    /// The block at `address`.
    #[inline]
    pub(crate) fn follow(&self, link: &Link, address: u64, global: &mut Global) -> Result<&Block> {
        match link.get() {
            Some(&(linked, index)) if linked == address => Ok(&self.blocks[index]),
            _ => {
                let index = self.index(address, global)?;
                link.get_or_init(|| (address, index));
                Ok(&self.blocks[index])
            }
        }
    }

    fn index(&self, address: u64, global: &mut Global) -> Result<usize> {
        if let Some(&index) = self.indices.read().get(&address) {
            return Ok(index);
        }
        let block = self.decode(address, global)?;
        Ok(*self.indices.write().entry(address).or_insert_with(|| self.blocks.push(block)))
    }

    fn decode(&self, address: u64, global: &mut Global) -> Result<Block> {
        let mut block = Block { end: address, ..Block::default() };
        let mut dialect = Dialect::new(self.gpu.generation);
        loop {
            let (text, site) = match self.fetch(block.end, global) {
                Ok(fetched) => fetched,
                // End the block here. The earlier instructions must run first, and may fault first.
                Err(_) if block.end != address => return Ok(block),
                Err(cause) => return Err(cause.context("there is no instruction to go on to")),
            };
            let (common, mut statement) = (dialect.respell(&text), Statement::new(site));
            let action = instructions::decode(&common, &mut statement).unwrap_or_else(|cause| {
                statement = Statement::new(site);
                statement.ends_block = true;
                Box::new(move |_| Err(anyhow!("{cause:#}")))
            });
            let Statement { footprint, awaits, ends_block, delay, does_nothing, .. } = statement;
            let usage =
                Usage::new(&text, &common, site, matches!(footprint.access, Some((_, Some(_)))));
            block.counts += instructions::count(usage.unit);
            block.duration += 1 + u64::from(delay);
            block.actions.extend((!does_nothing).then_some((action, block.listing.len())));
            let offset = block.end.wrapping_sub(self.entry) as i64;
            block.listing.push(Line { offset, text, usage, footprint, awaits });
            block.end = site.next;
            if ends_block {
                return Ok(block);
            }
        }
    }

    fn fetch(&self, address: u64, global: &mut Global) -> Result<(String, Site)> {
        ensure!(address.is_multiple_of(4), "address {address:#x} is not aligned to 4 bytes");
        let mut bytes = [0; Disassembler::LONGEST];
        let count = global.read(address, &mut bytes)?;
        let (text, length) =
            self.gpu.disassembler().instruction(&mut bytes[..count]).with_context(|| {
                let word = u32::from_le_bytes(bytes.as_chunks().0[0]);
                format!("{word:#010x} at {address:#x} is not valid on {}", self.gpu.name())
            })?;
        let immediate = u16::from_le_bytes([bytes[0], bytes[1]]);
        let &Program { gpu, vgprs, accum_offset, .. } = self;
        Ok((text, Site { gpu, next: address + length as u64, immediate, vgprs, accum_offset }))
    }
}

impl Block {
    #[inline]
    pub(crate) fn run(&self, context: &mut Context) -> Result<Flow> {
        context.flow = Flow::Next;
        if context.meter.is_some() {
            return self.run_metered(context);
        }
        for (action, index) in &self.actions {
            action(context).map_err(|fault| fault.context(self.describe(*index)))?;
        }
        Ok(context.flow)
    }

    fn run_metered(&self, context: &mut Context) -> Result<Flow> {
        let mut actions = self.actions.iter().peekable();
        for (index, line) in self.listing.iter().enumerate() {
            if let Some((action, _)) = actions.next_if(|it| it.1 == index) {
                action(context).with_context(|| self.describe(index))?;
            }
            context.meter.iter_mut().for_each(|meter| meter.issue(line));
        }
        Ok(context.flow)
    }

    /// Names the block's last instruction, for a fault's message.
    pub(crate) fn describe_exit(&self) -> String {
        self.describe(self.listing.len() - 1)
    }

    #[cold]
    pub(crate) fn describe(&self, index: usize) -> String {
        let Line { offset, text, .. } = &self.listing[index];
        let sign = if *offset < 0 { "-" } else { "" };
        format!("`{text}` at offset {sign}{:#x}", offset.unsigned_abs())
    }
}
