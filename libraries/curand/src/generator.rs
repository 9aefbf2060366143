//! A generator: its settings, its position, and its state on the device.

use std::slice;

use kernels::{Allocation, Context, Queue, Type};
use math_types::*;

use crate::{
    Error, Result,
    distribution::{Distribution, Output},
    lanes::{Engine, Lanes},
    poisson,
    sobol::Sobol,
    twister::Twister,
    valid,
};

#[derive(Clone, Copy)]
pub enum Algorithm {
    Lanes(Lanes),
    Twister(Twister),
    Sobol(Sobol),
}

impl Algorithm {
    pub fn new(kind: curandRngType_t, is_legacy: bool) -> Result<Self> {
        let lanes = |engine| Self::Lanes(Lanes::new(engine, is_legacy));
        let sobol = |is_wide, is_scrambled| Self::Sobol(Sobol { is_wide, is_scrambled });
        Ok(match kind {
            CURAND_RNG_PSEUDO_DEFAULT | CURAND_RNG_PSEUDO_XORWOW => lanes(Engine::Xorwow),
            CURAND_RNG_PSEUDO_MRG32K3A => lanes(Engine::Mrg),
            CURAND_RNG_PSEUDO_PHILOX4_32_10 => lanes(Engine::Philox),
            CURAND_RNG_PSEUDO_MTGP32 => Self::Twister(Twister::mtgp(is_legacy)),
            CURAND_RNG_PSEUDO_MT19937 => Self::Twister(Twister::MT19937),
            CURAND_RNG_QUASI_DEFAULT | CURAND_RNG_QUASI_SOBOL32 => sobol(false, false),
            CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 => sobol(false, true),
            CURAND_RNG_QUASI_SOBOL64 => sobol(true, false),
            CURAND_RNG_QUASI_SCRAMBLED_SOBOL64 => sobol(true, true),
            _ => return Err(wrong_kind("an unknown type of generator")),
        })
    }
}

pub fn wrong_kind(what: &str) -> Error {
    Error::given(CURAND_STATUS_TYPE_ERROR.0, what)
}

pub struct Generator {
    pub kind: curandRngType_t,
    /// Whether its results go to the host's memory.
    pub is_for_host: bool,
    pub algorithm: Algorithm,
    pub stream: usize,
    pub seed: u64,
    pub ordering: curandOrdering_t,
    pub dimensions: u32,
    /// Where the sequence starts when it is next seeded. As in NVIDIA's cuRAND, each draw advances it.
    pub offset: u64,
    /// Where the sequence is now.
    position: u64,
    /// Whether the state follows from the settings as they are now.
    pub is_seeded: bool,
    context: Context,
    /// The state's memory, and the size of that in bytes.
    state: Option<(Allocation, usize)>,
}

impl Generator {
    pub fn new(kind: curandRngType_t, is_for_host: bool) -> Result<Self> {
        Ok(Self {
            kind,
            is_for_host,
            algorithm: Algorithm::new(kind, false)?,
            stream: 0,
            seed: 0,
            dimensions: 1,
            ordering: CURAND_ORDERING_PSEUDO_DEFAULT,
            offset: 0,
            position: 0,
            is_seeded: false,
            context: Error::context()?,
            state: None,
        })
    }

    pub fn queue(&self) -> Result<Queue> {
        // SAFETY: the kernels write only the state, and as many numbers as the program asks for.
        Ok(unsafe { Queue::new(self.context, self.stream as _, None) }?)
    }

    /// The address of the state, which is set up first if need be.
    pub fn state(&mut self, queue: &Queue) -> Result<u64> {
        if !self.is_seeded {
            let words = match self.algorithm {
                Algorithm::Lanes(lanes) => lanes.start(self.seed, self.offset),
                Algorithm::Sobol(sobol) => sobol.start(self.dimensions),
                Algorithm::Twister(twister) => {
                    self.offset = 0;
                    twister.start(self.seed)
                }
            };
            let bytes = bytemuck::cast_slice(&words).to_vec();
            let state = match self.state.take().filter(|it| it.1 >= bytes.len()) {
                Some(state) => state,
                None => (Allocation::new(self.context, bytes.len() as u64)?, bytes.len()),
            };
            queue.send(self.state.insert(state).0.address(), bytes)?;
            (self.is_seeded, self.position) = (true, self.offset);
        }
        Ok(self.state.as_ref().expect("it is seeded").0.address())
    }

    fn check(&self, output: &Output) -> Result {
        let (multiple, is_wide) = match self.algorithm {
            // XORWOW and MRG32k3a make normal numbers in pairs, and cannot keep half a pair for the next call.
            Algorithm::Lanes(lanes) if lanes.group(output.distribution) == 2 => (2, false),
            Algorithm::Sobol(sobol) => (self.dimensions, sobol.is_wide),
            _ => (1, false),
        };
        if output.distribution == Distribution::Bits(if is_wide { Type::I32 } else { Type::I64 }) {
            return Err(wrong_kind("a generator whose words have another size"));
        } else if !output.count.is_multiple_of(multiple.into()) {
            let what =
                "an odd count of normal numbers, or one that is no multiple of the dimensions";
            return Err(Error::given(CURAND_STATUS_LENGTH_NOT_MULTIPLE.0, what));
        }
        valid(output.count < 1 << 44, "a count that no memory can hold")?;
        Error::check_address(output.address, output.distribution.ty().bytes())
    }

    /// # Safety
    /// If the generator is for the host, the output must be host memory with room for the numbers.
    pub unsafe fn generate(&mut self, output: Output) -> Result {
        if output.count == 0 {
            return Ok(());
        }
        self.check(&output)?;
        let queue = self.queue()?;
        if !self.is_for_host {
            return self.launch(&queue, output);
        }
        let bytes = output.count * u64::from(output.distribution.ty().bytes());
        let scratch = queue.scratch(bytes)?;
        self.launch(&queue, Output { address: scratch.address(), ..output })?;
        // SAFETY: the caller promises that many bytes of host memory, and `check` has refused a null address.
        let target =
            unsafe { slice::from_raw_parts_mut(output.address as *mut u8, bytes as usize) };
        Ok(queue.read(scratch.address(), target)?)
    }

    fn launch(&mut self, queue: &Queue, mut output: Output) -> Result {
        let (state, mut scratch) = (self.state(queue)?, None);
        if output.distribution == Distribution::Poisson {
            let table = poisson::Table::new(output.parameters[0]);
            let bytes = table.bytes();
            let address = scratch.insert(queue.scratch(bytes.len() as u64)?).address();
            queue.send(address, bytes)?;
            output.poisson = Some(table.at(address));
        }
        let [advance, draws] = match self.algorithm {
            Algorithm::Lanes(lanes) => lanes.generate(queue, state, self.position, output)?,
            Algorithm::Twister(twister) => {
                twister.generate(queue, state, self.position, output).map(|()| [output.count; 2])?
            }
            Algorithm::Sobol(sobol) => {
                sobol.generate(queue, state, self.dimensions, self.position, output)?;
                [output.count / u64::from(self.dimensions); 2]
            }
        };
        (self.position, self.offset) =
            (self.position.wrapping_add(advance), self.offset.wrapping_add(draws));
        Ok(())
    }
}
