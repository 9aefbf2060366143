//! `txq`, `suq` and `istypep`, which read a texture's or a surface's properties from its record.

use ptx_parser::tree;

use super::*;

pub fn query(site: &Site) {
    let OperandKind::List(parts) = &site.operand(1).kind else { return site.unsupported() };
    let record = Record::at(site.value(&parts[0]));
    let level = match site.has(Modifier::Level) {
        true => {
            let count = field!(record, Texture.level_count: Type::I32).max(Sign::Unsigned, 1);
            record.level(site.read(2).max(Sign::Signed, 0).min(Sign::Signed, count - 1))
        }
        false => record.first_level(),
    };
    let mode = |axis| field!(record, Texture.address_modes: Type::I32.times(3)).element(axis);
    let zero = site.builder.i32(0);
    // All answers are built, and those that the instruction does not ask for are removed as dead
    // code.
    let answer = site.choose(&[
        (Modifier::Width, level.size(0)),
        (Modifier::Height, level.size(1)),
        (Modifier::Depth, level.size(2)),
        (Modifier::ChannelDataType, field!(record, Texture.channel_type: Type::I32)),
        (Modifier::ChannelOrder, field!(record, Texture.channel_order: Type::I32)),
        (Modifier::ArraySize, field!(record, Texture.layers: Type::I32)),
        (Modifier::NumMipmapLevels, field!(record, Texture.level_count: Type::I32)),
        (Modifier::NormalizedCoords, record.has(Flag::Normalised).low(32)),
        (Modifier::FilterMode, record.has(Flag::BlendsTexels).low(32)),
        (Modifier::AddrMode0, mode(0)),
        (Modifier::AddrMode1, mode(1)),
        (Modifier::AddrMode2, mode(2)),
        (Modifier::NumSamples, zero),
        (Modifier::MemoryLayout, zero),
    ]);
    answer.map_or_else(|| site.unsupported(), |answer| site.write(0, answer));
}

pub fn test_type(site: &Site) {
    let (builder, handle) = (site.builder, site.read(1));
    let result = builder.variable(builder.bool(false));
    let flag = match site.instruction.types[0] {
        tree::Type::Texref => Some(Flag::Texture),
        tree::Type::Surfref => Some(Flag::Surface),
        _ => None,
    };
    if let Some(flag) = flag {
        builder.when(handle.ne(0), || builder.set(result, Record::at(handle).has(flag)));
    }
    site.write(0, builder.get(result));
}
