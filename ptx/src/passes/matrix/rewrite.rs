//! Emits the products, the pairs that are computed in AMD's layout, and the conversions between the layouts.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::{
    assignment::{Assignment, fits_a_word},
    cores::{self, Exchange, Layouts, Operands},
    editor::Editor,
    fetch::{Fetcher, either},
    lane_map::{LaneMap, SECOND},
    survey::{Pair, Place, pair_of},
    tiles::Product,
};
use crate::{Target, ir::*, target::Cores};

pub struct Rewriter<'a> {
    target: &'a Target,
    layouts: Layouts,
    editor: &'a Editor<'a>,
    fetcher: &'a Fetcher<'a>,
    assignment: &'a Assignment,
    /// The two words of each pair that is in AMD's layout.
    words: FxHashMap<Pair, [Expr<'a>; 2]>,
    /// The sums behind the results of products in `f16`. The next product takes those, and not the rounded ones.
    unrounded: FxHashMap<Pair, Vec<[Expr<'a>; 2]>>,
    exchanged: FxHashMap<(Exchange, Pair, Place), [Expr<'a>; 2]>,
    whole_rows: FxHashMap<Value, Vec<Expr<'a>>>,
}

impl<'a> Rewriter<'a> {
    pub fn new(target: &'a Target, fetcher: &'a Fetcher<'a>, assignment: &'a Assignment) -> Self {
        let (layouts, editor) = (Layouts::of(target.cores), fetcher.editor);
        let (words, unrounded, exchanged, whole_rows) = Default::default();
        Self {
            target,
            layouts,
            editor,
            fetcher,
            assignment,
            words,
            unrounded,
            exchanged,
            whole_rows,
        }
    }

    /// Each of `products` is one tile, or two that share their A. Returns the instructions that are needed now.
    pub fn run(mut self, products: &[Vec<Product>]) -> EntitySet<Value> {
        let (survey, mut phis) = (self.editor.survey, Vec::new());
        let is_phi =
            |pair: Pair| matches!(self.editor.builder.function().values[pair[0]].op, Op::Phi(_));
        let pairs = self.assignment.pairs.iter().map(|&pair| (pair, None));
        let mut steps: Vec<_> = pairs
            .chain(products.iter().map(|it| ([it[it.len() - 1].value; 2], Some(it))))
            .collect();
        steps.sort_by_key(|(pair, _)| pair.map(|it| survey.ranks[it]).into_iter().max());
        for (pair, tiles) in steps {
            match tiles {
                Some(tiles) => self.multiply(tiles),
                None if is_phi(pair) => {
                    self.repeat(pair, &[]);
                    phis.push(pair);
                }
                None => {
                    let operands = self.operands(pair);
                    self.repeat(pair, &operands);
                }
            }
        }
        for pair in phis {
            let operands = self.operands(pair);
            for (word, phi) in self.words[&pair].iter().enumerate() {
                phi.builder.function_mut().values[phi.value].operands =
                    operands.iter().map(|it| it[word].value).collect();
            }
        }
        self.fetcher.close_phis();
        self.redirect_users()
    }

    /// The block in which an instruction needs an operand.
    fn user_block(&self, user: Value, index: usize) -> Block {
        match &self.editor.builder.function().values[user].op {
            Op::Phi(edges) => edges[index],
            _ => self.editor.survey.block(self.editor.place(user)),
        }
    }

    fn repeat(&mut self, pair: Pair, operands: &[[Expr<'a>; 2]]) {
        let Instruction { op, ty, .. } = self.editor.builder.instruction(pair[0]);
        let emit = |word: usize| {
            self.editor.builder.emit(
                op.clone(),
                &Vec::from_iter(operands.iter().map(|it| it[word])),
                ty,
            )
        };
        let (survey, mut places) = (self.editor.survey, [self.editor.survey.after(pair); 2]);
        // LLVM packs neighbouring phis into one register pair, and those should be sums of one instruction.
        if let Op::Phi(_) = op {
            places[0] = Place::Start(survey.home(pair[0]));
        }
        let words = [0, 1].map(|word| self.editor.at(places[word], || emit(word)));
        self.words.insert(pair, words);
    }

    fn operands(&mut self, pair: Pair) -> Vec<[Expr<'a>; 2]> {
        let builder = self.editor.builder;
        let [xs, ys] = pair.map(|it| self.editor.builder.instruction(it).operands);
        let operand = |(index, (x, y))| {
            let given = pair_of(&builder.function(), [x, y]);
            let words = self.in_amd(self.layouts.rows, given, self.user_block(pair[0], index));
            self.retyped(words, builder.expr(x).ty)
        };
        xs.into_iter().zip(ys).enumerate().map(operand).collect()
    }

    fn retyped<const N: usize>(&self, words: [Expr<'a>; N], ty: Type) -> [Expr<'a>; N] {
        words.map(|word| match word.known() {
            _ if word.ty == ty => word,
            _ if self.editor.builder.instruction(word.value).op.is_leaf() => {
                self.editor.at(Place::Start(Function::ENTRY), || word.reinterpret(ty))
            }
            _ => self.editor.at(self.editor.place(word.value), || word.reinterpret(ty)),
        })
    }

    /// The words of a pair in one of AMD's layouts, for a user in that block.
    fn in_amd(&mut self, layout: Exchange, pair: Pair, user: Block) -> [Expr<'a>; 2] {
        let Editor { builder, survey, .. } = *self.editor;
        if let Some(&words) = self.words.get(&pair).filter(|_| layout == self.layouts.rows) {
            return words;
        }
        if self.fetcher.origins.is_free(&builder.function(), pair) {
            return layout.maps().map(|map| self.fetcher.fetch(map, either(pair)));
        }
        self.exchange(layout, pair.map(|it| builder.expr(it)), survey.after(pair), user)
    }

    /// Shuffles two values that exist from the place `first` on.
    fn exchange(
        &mut self,
        how: Exchange,
        values: [Expr<'a>; 2],
        first: Place,
        user: Block,
    ) -> [Expr<'a>; 2] {
        let place = self.editor.survey.for_shuffle(first, user).expect("either block is whole");
        let shuffle = || self.editor.at(place, || self.fetcher.exchange(how.map, how.bit, values));
        *self.exchanged.entry((how, values.map(|it| it.value), place)).or_insert_with(shuffle)
    }

    /// The words of a factor that the instruction takes for one of its pairs.
    fn factor(&mut self, layout: Exchange, pair: Pair, user: Block) -> Vec<Expr<'a>> {
        let Editor { builder, .. } = *self.editor;
        if self.layouts.has_whole_rows && self.fetcher.origins.is_free(&builder.function(), pair) {
            return self
                .retyped(
                    layout.maps_of_whole_row().map(|map| self.fetcher.fetch(map, either(pair))),
                    Type::I32,
                )
                .into();
        }
        let words = self.in_amd(layout, pair, user);
        let (key, words) = (words[0].value, self.retyped(words, Type::I32));
        if !self.layouts.has_whole_rows {
            return words.into();
        }
        let upper_half = LaneMap::new([0, 0, 0, 0, SECOND, 0]);
        let complete = || cores::whole_row(words, |both| self.fetcher.choose(upper_half, &both));
        self.whole_rows
            .entry(key)
            .or_insert_with(|| self.editor.at(self.editor.place(words[1].value), complete))
            .clone()
    }

    /// Both factors, if each half of the warp can load one of their two steps along K.
    fn by_halves(&self, factors: [&[Pair]; 2]) -> Option<[Vec<Vec<Expr<'a>>>; 2]> {
        let ([&[a, b], &[c, d]], Cores::WmmaHalfRows) = (factors, self.target.cores) else {
            return None;
        };
        let is_free = |pair| self.fetcher.origins.is_free(&self.editor.builder.function(), pair);
        let fetch = |(layout, [a, b]): (Exchange, [Pair; 2])| {
            let words = layout
                .maps_by_halves()
                .map(|map| self.fetcher.fetch(map, [a[0], a[1], b[0], b[1]]));
            vec![self.retyped(words, Type::I32).into()]
        };
        let both = [(self.layouts.rows, [a, b]), (self.layouts.columns?, [c, d])];
        [a, b, c, d, [a[0], b[0]], [c[0], d[0]]].into_iter().all(is_free).then(|| both.map(fetch))
    }

    fn multiply(&mut self, tiles: &[Product]) {
        let Editor { builder, survey, .. } = *self.editor;
        let (first, last) = (&tiles[0], &tiles[tiles.len() - 1]);
        let (place, block) = (Place::After(last.value), survey.home(last.value));
        let columns: Vec<_> =
            first.columns.iter().zip(&last.columns).map(|(&x, &y)| [x, y]).collect();
        let [rows, columns] = self.by_halves([&first.rows, &columns]).unwrap_or_else(|| {
            let rows = first
                .rows
                .iter()
                .map(|&pair| self.factor(self.layouts.rows, pair, block))
                .collect();
            let column = |&pair: &Pair| match self.layouts.columns {
                Some(layout) => self.factor(layout, pair, block),
                None => vec![self.editor.at(place, || builder.expr(pair[0]).packed())],
            };
            [rows, columns.iter().map(column).collect()]
        });
        let sums = tiles.iter().map(|tile| self.sums(tile, place)).collect();

        let operands = Operands { sums, rows, columns };
        let results =
            self.editor.at(place, || cores::multiply(self.target, first.kind.factors, &operands));
        for (tile, sums) in tiles.iter().zip(results) {
            if tile.kind.has_half_sums {
                let round = |word: usize| cores::narrowed([sums[0][word], sums[1][word]]);
                self.words.insert(tile.results[0], self.editor.at(place, || [0, 1].map(round)));
                self.unrounded.insert(tile.results[0], sums);
            } else {
                self.words.extend(tile.results.iter().copied().zip(sums));
            }
        }
    }

    /// What a tile's products are added to, as two pairs of 32-bit numbers.
    fn sums(&mut self, tile: &Product, place: Place) -> Vec<[Expr<'a>; 2]> {
        let block = self.editor.survey.block(place);
        let words = |&pair| {
            let words = self.in_amd(self.layouts.rows, pair, block);
            self.retyped(words, Type::I32)
        };
        let given: Vec<_> = tile.sums.iter().map(words).collect();
        match self.unrounded.get(&tile.sums[0]) {
            _ if !tile.kind.has_half_sums => given,
            Some(sums) if self.editor.survey.home(tile.sums[0][0]) == block => sums.clone(),
            _ => {
                let [x, y] =
                    self.editor.at(place, || given[0].map(|word| cores::widened(word, Type::F16)));
                vec![[x[0], y[0]], [x[1], y[1]]]
            }
        }
    }

    /// Gives the instructions that need values in NVIDIA's layout those, and returns all that are needed.
    fn redirect_users(mut self) -> EntitySet<Value> {
        let Editor { builder, survey, .. } = *self.editor;
        let (mut live, mut pending) = (EntitySet::new(), Vec::new());
        for &block in &survey.flow.order {
            let BlockData { body, mut terminator } = builder.function().blocks[block].clone();
            pending.extend(
                body.into_iter().filter(|&it| builder.function().values[it].op.has_effect()),
            );
            for operand in terminator.operands_mut() {
                *operand = self.in_nvidia(*operand, block, u32::MAX);
                pending.push(*operand);
            }
            builder.function_mut().blocks[block].terminator = terminator;
        }
        while let Some(value) = pending.pop() {
            if !live.insert(value) {
                continue;
            }
            let Instruction { op, mut operands, .. } = self.editor.builder.instruction(value);
            let rank = match self.editor.place(value) {
                _ if matches!(op, Op::Phi(_)) => u32::MAX,
                Place::After(value) => survey.ranks[value],
                Place::Start(_) => u32::MAX,
            };
            for (index, operand) in operands.iter_mut().enumerate() {
                *operand = self.in_nvidia(*operand, self.user_block(value, index), rank);
                pending.push(*operand);
            }
            builder.function_mut().values[value].operands = operands;
        }
        live
    }

    /// A value in NVIDIA's layout, for a user of that rank.
    fn in_nvidia(&mut self, value: Value, user: Block, rank: u32) -> Value {
        let Editor { builder, survey, .. } = *self.editor;
        let (root, ty) = (builder.function().without_casts(value), builder.expr(value).ty);
        if let Op::LoadMatrix { .. } = self.editor.builder.instruction(root).op {
            let word = self.fetcher.fetch(LaneMap::OWN, [root; 4]);
            self.fetcher.close_phis();
            return self.retyped([word], ty)[0].value;
        }
        let Some(pair) = self.assignment.owners[root].filter(|_| fits_a_word(ty)) else {
            return value;
        };
        let words = self.words[&pair];
        let first = self.editor.place(words[1].value);
        // A user that comes before the pair is complete keeps the old instruction.
        if matches!(first, Place::After(last) if survey.home(last) == user && rank <= survey.ranks[last])
        {
            return value;
        }
        let both = self.exchange(self.layouts.back, words, first, user);
        self.retyped([both[usize::from(root == pair[1])]], ty)[0].value
    }
}
