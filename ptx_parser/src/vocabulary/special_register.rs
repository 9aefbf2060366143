//! PTX's special registers, such as `%tid.x` and `%clock`, with their names and types.

use std::fmt;

use super::Type;

/// The element of a three-dimensional special register.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Axis {
    #[default]
    X,
    Y,
    Z,
}

/// A predefined, read-only register. It is displayed without its `%`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum SpecialRegister {
    Tid(Axis),
    Ntid(Axis),
    Ctaid(Axis),
    Nctaid(Axis),
    Clusterid(Axis),
    Nclusterid(Axis),
    ClusterCtaid(Axis),
    ClusterNctaid(Axis),
    ClusterCtarank,
    ClusterNctarank,
    IsExplicitCluster,
    Laneid,
    Warpid,
    Nwarpid,
    Smid,
    Nsmid,
    Gridid,
    LanemaskEq,
    LanemaskLe,
    LanemaskLt,
    LanemaskGe,
    LanemaskGt,
    Clock,
    ClockHi,
    Clock64,
    Globaltimer,
    GlobaltimerLo,
    GlobaltimerHi,
    Pm(u8),
    /// `%pm0_64` and so on.
    Pm64(u8),
    Envreg(u8),
    ReservedSmemOffsetBegin,
    ReservedSmemOffsetEnd,
    ReservedSmemOffsetCap,
    ReservedSmemOffset(u8),
    TotalSmemSize,
    AggrSmemSize,
    DynamicSmemSize,
    CurrentGraphExec,
    Perctamemoryoffset,
    Perctamemorysize,
}

impl SpecialRegister {
    /// The register of a name without its `%`. One that has axes is returned with [`Axis::X`].
    pub(crate) fn named(name: &str) -> Option<Self> {
        use SpecialRegister::*;
        let numbered = (0..8).flat_map(|number| [Pm(number), Pm64(number)]);
        let mut numbered =
            numbered.chain((0..32).map(Envreg)).chain((0..2).map(ReservedSmemOffset));
        match name.parse() {
            Ok(Pm(_) | Pm64(_) | Envreg(_) | ReservedSmemOffset(_)) => None,
            Ok(register) => Some(register),
            Err(_) => numbered.find(|register| register.to_string() == name),
        }
    }

    /// The same register along an axis, if it has axes.
    pub(crate) fn along(mut self, axis: Axis) -> Option<Self> {
        *self.axis()? = axis;
        Some(self)
    }

    fn axis(&mut self) -> Option<&mut Axis> {
        use SpecialRegister::*;
        match self {
            Tid(axis) | Ntid(axis) | Ctaid(axis) | Nctaid(axis) => Some(axis),
            Clusterid(axis) | Nclusterid(axis) | ClusterCtaid(axis) | ClusterNctaid(axis) => {
                Some(axis)
            }
            _ => None,
        }
    }

    pub(crate) fn ty(self) -> Type {
        use SpecialRegister::*;
        match self {
            IsExplicitCluster => Type::Pred,
            Gridid | Clock64 | Globaltimer | Pm64(_) | CurrentGraphExec => Type::U64,
            Perctamemoryoffset | Perctamemorysize => Type::U64,
            _ => Type::U32,
        }
    }

    /// Whether `mov` may read only the low bits. PTX allows that for registers that were narrower
    /// in its early versions.
    pub(crate) fn was_narrower(self) -> bool {
        use SpecialRegister::*;
        matches!(self, Tid(_) | Ntid(_) | Ctaid(_) | Nctaid(_) | Gridid)
    }
}

impl fmt::Display for SpecialRegister {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use SpecialRegister::*;
        let name: &str = self.into();
        let mut register = *self;
        match self {
            _ if let Some(axis) = register.axis() => write!(formatter, "{name}.{axis}"),
            Pm(number) | Envreg(number) => write!(formatter, "{name}{number}"),
            Pm64(number) => write!(formatter, "pm{number}_64"),
            ReservedSmemOffset(number) => write!(formatter, "{name}_{number}"),
            _ => formatter.write_str(name),
        }
    }
}
