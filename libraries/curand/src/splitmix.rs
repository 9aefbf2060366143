//! Vigna's SplitMix64, which runs on the host. It seeds MT19937 and scrambles Sobol's sequences.

pub fn random_words(seed: u64) -> impl Iterator<Item = u64> {
    let mix = |word: u64| {
        let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    };
    (1_u64..)
        .map(move |index| mix(index.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(mix(seed))))
}
