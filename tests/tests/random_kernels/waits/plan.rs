//! Chooses what the threads of a random kernel do together.
//!
//! All threads take their steps in the order of the plan, so they cannot deadlock.

use fastrand::Rng;

use super::language::Collective::{self, *};

/// How deep `Step::Repeat` nests.
pub const NESTING: u32 = 2;
/// The size of the team that is the whole block.
const BLOCK: u32 = 1024;
/// How many kinds of step `one_kind` tells apart.
const KINDS: u8 = 15;

pub struct Plan {
    pub steps: Vec<Step>,
    pub threads: u32,
    /// Whether threads exit early. No step then needs a particular thread.
    pub has_exits: bool,
    pub has_locks: bool,
    pub mailboxes: u32,
}

#[derive(Clone, Copy)]
pub enum Mask {
    Warp,
    /// Runs of so many lanes.
    Tile(u32),
    /// Every second lane.
    Alternate,
    /// The lanes that `Step::Regroup` put together last.
    Group,
}

pub enum Step {
    Collective(Collective, Mask),
    Regroup,
    Barrier,
    /// A barrier for each two warps.
    PairBarrier,
    Count,
    /// Each thread writes its word of shared memory.
    Put,
    /// Each reads the word of the thread whose number differs in these bits.
    Get(u32),
    /// Threads whose numbers differ in `bit` exchange a word through flags. If `in_turn`, one of them
    /// waits before it sends.
    Mail {
        mailbox: u32,
        bit: u32,
        in_turn: bool,
    },
    /// The threads whose numbers have `bit` as in `side` set a flag, and exit.
    Farewell {
        mailbox: u32,
        bit: u32,
        side: u32,
    },
    /// Each other thread reads a result of its partner's, after a barrier or after polling that flag.
    Inherit {
        mailbox: u32,
        bit: u32,
        polls: bool,
    },
    /// One lane takes a lock for its warp, and gives it back.
    Lock,
    Unlock,
    /// Each team of so many threads takes the steps up to `most` times. `key` decides how often.
    Repeat {
        team: u32,
        key: u32,
        most: u32,
        steps: Vec<Step>,
    },
}

impl Plan {
    pub fn random(random: &mut Rng) -> Self {
        let has_exits = random.u8(..3) == 0;
        let threads =
            if has_exits { random.u32(20..130) } else { random.choice([32, 64, 64, 128]).unwrap() };
        let mut plan = Self {
            steps: Vec::new(),
            threads,
            has_exits,
            has_locks: random.u8(..4) == 0,
            mailboxes: 0,
        };
        // Few kinds in a kernel make it likelier that lanes meet at different instructions.
        let kinds = Vec::from_iter((0..random.usize(1..5)).map(|_| random.u8(..KINDS)));
        while plan.steps.is_empty() {
            plan.steps = plan.steps(BLOCK, NESTING, &kinds, random);
        }
        if !has_exits && random.u8(..3) == 0 {
            plan.end_with_a_farewell(random);
        }
        plan
    }

    fn end_with_a_farewell(&mut self, random: &mut Rng) {
        // With no steps before it, there is nothing else that makes the compiler careful.
        if random.bool() {
            self.steps.clear();
        }
        let (mailbox, bit) = (self.mailboxes, 1 << random.u32(..self.threads.ilog2()));
        self.mailboxes += 1;
        self.steps.push(Step::Farewell { mailbox, bit, side: bit * random.u32(..2) });
        self.steps.extend(random.bool().then_some(Step::Collective(Ballot, Mask::Warp)));
        self.steps.push(Step::Inherit { mailbox, bit, polls: random.bool() });
    }

    /// Steps that involve no thread outside a team of this size.
    fn steps(&mut self, team: u32, nesting: u32, kinds: &[u8], random: &mut Rng) -> Vec<Step> {
        let mut steps = Vec::new();
        for _ in 0..random.u32(1..=2 + nesting) {
            if nesting > 0 && random.u8(..3) == 0 {
                let team = team.min(random.choice([8, 32, 32, 64, BLOCK, BLOCK]).unwrap());
                let inner = self.steps(team, nesting - 1, kinds, random);
                steps.push(Step::Repeat {
                    team,
                    key: random.u32(..),
                    most: random.u32(1..3),
                    steps: inner,
                });
            } else {
                steps.extend(self.one_kind(random.choice(kinds).copied().unwrap(), team, random));
            }
        }
        steps
    }

    fn one_kind(&mut self, kind: u8, team: u32, random: &mut Rng) -> Vec<Step> {
        let masks = [
            Mask::Warp,
            Mask::Warp,
            Mask::Warp,
            Mask::Tile(16),
            Mask::Tile(4),
            Mask::Alternate,
            Mask::Group,
        ];
        let mask = if team < 32 { Mask::Tile(team) } else { random.choice(masks).unwrap() };
        let tile = if team < 32 { mask } else { Mask::Warp };
        let collective = |kind| vec![Step::Collective(kind, mask)];
        let synchronise = || Step::Collective(Synchronise, tile);
        let bit = 1 << random.u32(..team.min(self.threads).ilog2());
        match kind {
            0 => collective(Any),
            1 => collective(Sum),
            2 => collective(Match),
            3 if team >= 32 => vec![Step::Regroup, Step::Collective(Ballot, Mask::Group)],
            4 if team == BLOCK => vec![Step::Barrier],
            5 if team == BLOCK => vec![Step::Count],
            _ if self.has_exits => collective(Ballot),
            6 => collective(ShuffleFrom),
            7 => vec![Step::Collective(ShuffleXor, tile)],
            8 if team == BLOCK => vec![Step::Put, Step::Barrier, Step::Get(bit), Step::Barrier],
            9 if team.min(self.threads) >= 64 => {
                vec![Step::Put, Step::PairBarrier, Step::Get(33), Step::PairBarrier]
            }
            10 => vec![Step::Put, synchronise(), Step::Get(3), synchronise()],
            11 if team >= 32 => vec![Step::Lock, Step::Collective(Sum, mask), Step::Unlock],
            12 | 13 => {
                self.mailboxes += 1;
                vec![Step::Mail { mailbox: self.mailboxes - 1, bit, in_turn: random.bool() }]
            }
            _ => collective(Ballot),
        }
    }
}
