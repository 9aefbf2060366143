//! The entry points.

use std::{collections::BTreeMap, mem::replace, sync::OnceLock};

use c_api::Table;
use kernels::{Allocation, Type};
use library_api::Status;
use math_types::*;
use parking_lot::Mutex;

use crate::{
    Error, Out, Result,
    distribution::{Distribution, Output},
    generator::{Algorithm, Generator, wrong_kind},
    poisson,
    sobol::{self, MOST_DIMENSIONS},
    valid,
};

type Handle = c_api::Handle<Mutex<Generator>>;

static GENERATORS: Table<Mutex<Generator>, Error> =
    Table::new(1, Status(CURAND_STATUS_NOT_INITIALIZED.0));

/// The tables for the device API. The handle of each is its address.
static DISTRIBUTIONS: Mutex<BTreeMap<u64, Allocation>> = Mutex::new(BTreeMap::new());

/// Changes a setting. `change` returns whether the state must be made again. As in NVIDIA's cuRAND, a seed or an
/// ordering that is the same as before leaves the state as it is.
fn change(handle: Handle, change: impl FnOnce(&mut Generator) -> Result<bool>) -> Result {
    let generator = GENERATORS.get(handle)?;
    let mut generator = generator.lock();
    change(&mut generator).map(|is_stale| generator.is_seeded &= !is_stale)
}

/// The address of an entry point's results. The program promises room for them: in host memory if the generator is
/// for the host, and else in device memory.
#[repr(transparent)]
#[derive(Debug)]
pub struct Results(u64);

fn generate(
    handle: Handle,
    distribution: Distribution,
    results: &Results,
    count: u64,
    parameters: [f64; 2],
) -> Result {
    let output = Output { distribution, address: results.0, count, parameters, poisson: None };
    // SAFETY: only an entry point gets a `Results`, and its caller promises room for `count` numbers.
    unsafe { GENERATORS.get(handle)?.lock().generate(output) }
}

fn check_mean(mean: f64) -> Result {
    valid(
        mean > 0.0 && mean <= poisson::LARGEST_MEAN,
        "a Poisson mean that is not above 0 and at most 400,000",
    )
}

/// The address of a table for all dimensions, which is made at its first use.
fn for_all_dimensions<T, const N: usize>(
    table: &'static OnceLock<Vec<T>>,
    row: impl Fn(u32) -> [T; N],
) -> *const T {
    table.get_or_init(|| (0..MOST_DIMENSIONS).flat_map(row).collect()).as_ptr()
}

/// Checks that the set is one of a plain and a scrambled one, and returns whether it is the second.
fn is_scrambled(
    set: curandDirectionVectorSet_t,
    among: [curandDirectionVectorSet_t; 2],
) -> Result<bool> {
    valid(among.contains(&set), "an unknown set of direction vectors").map(|()| set == among[1])
}

implement! {
    fn curandCreateGenerator(handle: Out<Handle>, kind: curandRngType_t) {
        handle.make(|| Ok(GENERATORS.add(Mutex::new(Generator::new(kind, false)?))))
    }

    fn curandCreateGeneratorHost(handle: Out<Handle>, kind: curandRngType_t) {
        handle.make(|| Ok(GENERATORS.add(Mutex::new(Generator::new(kind, true)?))))
    }

    fn curandDestroyGenerator(handle: Handle) {
        GENERATORS.remove(handle).map(drop)
    }

    fn curandSetStream(handle: Handle, stream: usize) {
        GENERATORS.get(handle).map(|it| it.lock().stream = stream)
    }

    fn curandSetPseudoRandomGeneratorSeed(handle: Handle, seed: u64) {
        change(handle, |it| match it.algorithm {
            Algorithm::Sobol(_) => Err(wrong_kind("a seed for a quasirandom generator")),
            _ => Ok(replace(&mut it.seed, seed) != seed),
        })
    }

    fn curandSetGeneratorOffset(handle: Handle, offset: u64) {
        change(handle, |it| match it.algorithm {
            Algorithm::Twister(_) => Err(wrong_kind("an offset for a Mersenne Twister")),
            _ => {
                it.offset = offset;
                Ok(true)
            }
        })
    }

    fn curandSetQuasiRandomGeneratorDimensions(handle: Handle, dimensions: u32) {
        change(handle, |it| match it.algorithm {
            Algorithm::Sobol(_) => {
                valid((1..=MOST_DIMENSIONS).contains(&dimensions), "dimensions out of range")
                    .map(|()| replace(&mut it.dimensions, dimensions) != dimensions)
            }
            _ => Err(wrong_kind("dimensions for a pseudorandom generator")),
        })
    }

    fn curandSetGeneratorOrdering(handle: Handle, ordering: curandOrdering_t) {
        change(handle, |it| {
            let is_quasi = matches!(it.algorithm, Algorithm::Sobol(_));
            let is_possible = match ordering {
                CURAND_ORDERING_QUASI_DEFAULT => is_quasi,
                CURAND_ORDERING_PSEUDO_DEFAULT
                | CURAND_ORDERING_PSEUDO_BEST
                | CURAND_ORDERING_PSEUDO_LEGACY => !is_quasi,
                CURAND_ORDERING_PSEUDO_SEEDED => {
                    matches!(it.kind, CURAND_RNG_PSEUDO_DEFAULT | CURAND_RNG_PSEUDO_XORWOW)
                }
                CURAND_ORDERING_PSEUDO_DYNAMIC => {
                    !is_quasi && !it.is_for_host && it.kind != CURAND_RNG_PSEUDO_MT19937
                }
                _ => false,
            };
            valid(is_possible, "an ordering that the generator does not have")?;
            it.algorithm = Algorithm::new(it.kind, ordering == CURAND_ORDERING_PSEUDO_LEGACY)?;
            Ok(replace(&mut it.ordering, ordering) != ordering)
        })
    }

    fn curandGenerateSeeds(handle: Handle) {
        let generator = GENERATORS.get(handle)?;
        let mut generator = generator.lock();
        let queue = generator.queue()?;
        generator.is_seeded = false;
        generator.state(&queue).map(drop)
    }

    fn curandGenerate(handle: Handle, results: Results, count: u64) {
        generate(handle, Distribution::Bits(Type::I32), &results, count, [0.0; 2])
    }

    fn curandGenerateLongLong(handle: Handle, results: Results, count: u64) {
        generate(handle, Distribution::Bits(Type::I64), &results, count, [0.0; 2])
    }

    fn curandGenerateUniform(handle: Handle, results: Results, count: u64) {
        generate(handle, Distribution::Uniform(Type::F32), &results, count, [0.0; 2])
    }

    fn curandGenerateUniformDouble(handle: Handle, results: Results, count: u64) {
        generate(handle, Distribution::Uniform(Type::F64), &results, count, [0.0; 2])
    }

    fn curandGenerateNormal(
        handle: Handle, results: Results, count: u64, mean: f32, deviation: f32,
    ) {
        generate(
            handle,
            Distribution::Normal(Type::F32),
            &results,
            count,
            [mean.into(), deviation.into()],
        )
    }

    fn curandGenerateNormalDouble(
        handle: Handle, results: Results, count: u64, mean: f64, deviation: f64,
    ) {
        generate(handle, Distribution::Normal(Type::F64), &results, count, [mean, deviation])
    }

    fn curandGenerateLogNormal(
        handle: Handle, results: Results, count: u64, mean: f32, deviation: f32,
    ) {
        generate(
            handle,
            Distribution::LogNormal(Type::F32),
            &results,
            count,
            [mean.into(), deviation.into()],
        )
    }

    fn curandGenerateLogNormalDouble(
        handle: Handle, results: Results, count: u64, mean: f64, deviation: f64,
    ) {
        generate(handle, Distribution::LogNormal(Type::F64), &results, count, [mean, deviation])
    }

    // The second has one more parameter, which only chooses among NVIDIA's methods.
    fn curandGeneratePoisson | curandGeneratePoissonMethod(
        handle: Handle, results: Results, count: u64, mean: f64,
    ) {
        GENERATORS.get(handle).and(check_mean(mean))?;
        generate(handle, Distribution::Poisson, &results, count, [mean, 0.0])
    }

    fn curandCreatePoissonDistribution(mean: f64, distribution: Out<u64>) {
        distribution.make(|| {
            let table = check_mean(mean).map(|()| poisson::Table::new(mean))?;
            let memory = Allocation::new(Error::context()?, table.as_struct(0).len() as u64)?;
            let address = memory.address();
            memory.write(&table.as_struct(address))?;
            DISTRIBUTIONS.lock().insert(address, memory);
            Ok(address)
        })
    }

    fn curandDestroyDistribution(distribution: u64) {
        let memory = DISTRIBUTIONS.lock().remove(&distribution);
        Ok(memory.map(drop).ok_or(Status(CURAND_STATUS_NOT_INITIALIZED.0))?)
    }

    fn curandGetDirectionVectors32(vectors: Out<*const u32>, set: curandDirectionVectorSet_t) {
        static TABLES: [OnceLock<Vec<u32>>; 2] = [const { OnceLock::new() }; 2];
        let is_scrambled = is_scrambled(
            set,
            [CURAND_DIRECTION_VECTORS_32_JOEKUO6, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6],
        )?;
        vectors.set(for_all_dimensions::<_, 32>(&TABLES[usize::from(is_scrambled)], |dimension| {
            let wide = sobol::directions(dimension, is_scrambled);
            std::array::from_fn(|bit| (wide[bit] >> 32) as u32)
        }))
    }

    fn curandGetDirectionVectors64(vectors: Out<*const u64>, set: curandDirectionVectorSet_t) {
        static TABLES: [OnceLock<Vec<u64>>; 2] = [const { OnceLock::new() }; 2];
        let is_scrambled = is_scrambled(
            set,
            [CURAND_DIRECTION_VECTORS_64_JOEKUO6, CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6],
        )?;
        vectors.set(for_all_dimensions(&TABLES[usize::from(is_scrambled)], |it| {
            sobol::directions(it, is_scrambled)
        }))
    }

    fn curandGetScrambleConstants32(constants: Out<*const u32>) {
        static TABLE: OnceLock<Vec<u32>> = OnceLock::new();
        constants.set(for_all_dimensions(&TABLE, |it| [(sobol::shift(it) >> 32) as u32]))
    }

    fn curandGetScrambleConstants64(constants: Out<*const u64>) {
        static TABLE: OnceLock<Vec<u64>> = OnceLock::new();
        constants.set(for_all_dimensions(&TABLE, |it| [sobol::shift(it)]))
    }
}
