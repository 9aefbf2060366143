//! A thread's place in its block and grid, and the ways in which threads work together. Blocks and grids
//! have one dimension.

use super::{Type, Value, Vector, shared, text, when};

const WARP: u32 = 32;

fn special(name: &str) -> Value {
    let value = Value::fresh(Type::I32);
    emit!("mov.u32 {}, %{name}.x", value.register());
    value
}

pub fn thread_idx() -> Value {
    special("tid")
}

pub fn block_idx() -> Value {
    special("ctaid")
}

/// This is a constant: [`Kernel::threads`](crate::Kernel::threads).
pub fn block_dim() -> u32 {
    text::threads()
}

pub fn grid_dim() -> Value {
    special("nctaid")
}

/// `blockIdx.x * blockDim.x + threadIdx.x`, as an `I64`.
pub fn global_thread_idx() -> Value {
    block_idx().to(Type::I64) * block_dim() + thread_idx()
}

/// `__popc(__activemask())`. No result may depend on it, since lanes are free to run apart.
pub fn active_lanes() -> Value {
    let [mask, count] = [(); 2].map(|_| Value::fresh(Type::I32));
    emit!("activemask.b32 {}", mask.register());
    emit!("popc.b32 {}, {}", count.register(), mask.register());
    count
}

pub fn syncthreads() {
    emit!("bar.sync 0");
}

impl Value {
    /// `__shfl_sync`, for a whole warp.
    pub fn shuffle(self, lane: Self) -> Self {
        self.exchange("idx", lane)
    }

    fn exchange(self, mode: &str, operand: Self) -> Self {
        let mut vector = Vector::of([self]);
        for word in &mut vector.words {
            let own = std::mem::replace(word, Self::fresh(Type::I32));
            emit!(
                "shfl.sync.{mode}.b32 {}, 31, -1",
                text::list([*word, own, operand].map(Self::register))
            );
        }
        vector.get(0)
    }
}

/// Combines the values of each `lanes` neighbouring threads, at most 32, and gives all of them the result.
/// `combine` must be commutative, and the whole warp must come here.
pub fn reduce_lanes(
    lanes: u32,
    values: &[Value],
    combine: impl Fn(&[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    (0..lanes.ilog2()).fold(values.into(), |own: Vec<Value>, bit| {
        let distance = Type::I32.value(1 << bit);
        combine(&own, &Vec::from_iter(own.iter().map(|it| it.exchange("bfly", distance))))
    })
}

/// [`reduce_lanes`] for a whole block, whose size must be a power of two. It always combines in the same order, and
/// it is also a barrier.
pub fn reduce_block(
    values: &[Value],
    combine: impl Fn(&[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let (warps, thread) = (block_dim() / WARP, thread_idx());
    let of_warp = reduce_lanes(WARP, values, &combine);
    let arrays = Vec::from_iter(values.iter().map(|it| shared(it.ty, warps)));
    when((thread % WARP).eq(0), || {
        arrays.iter().zip(of_warp).for_each(|(array, it)| array.set(thread / WARP, it));
    });
    syncthreads();
    let of_block = reduce_lanes(
        warps,
        &Vec::from_iter(arrays.iter().map(|it| it.at(thread % warps))),
        combine,
    );
    // In a loop, the next round writes the arrays again.
    syncthreads();
    of_block
}
