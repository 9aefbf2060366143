//! Translates the mnemonics and modifiers of other GPU generations to their RDNA3 names. AMD has
//! renamed many instructions without changing what they do, so one table can serve all generations.

use std::sync::LazyLock;

use crate::gpu::Generation::{self, *};

/// Each row gives the first and the last generation that it applies to, then pairs of a name and
/// its RDNA3 equivalent. A `*` at the start or the end of a name matches any text, which is kept.
#[rustfmt::skip]
const NAMES: [(Generation, Generation, &str); 6] = [
    (Gcn3, Gcn3, "v_add_u32 v_add_co_u32, v_sub_u32 v_sub_co_u32, v_subrev_u32 v_subrev_co_u32,
      v_addc_u32 v_add_co_ci_u32, v_subb_u32 v_sub_co_ci_u32, v_subbrev_u32 v_subrev_co_ci_u32"),
    (Gcn5, Cdna3, "v_add_u32 v_add_nc_u32, v_sub_u32 v_sub_nc_u32, v_subrev_u32 v_subrev_nc_u32,
      v_addc_co_u32 v_add_co_ci_u32, v_subb_co_u32 v_sub_co_ci_u32, v_subbrev_co_u32 v_subrev_co_ci_u32,
      v_add_i32 v_add_nc_i32, v_sub_i32 v_sub_nc_i32, v_add_i16 v_add_nc_i16, v_sub_i16 v_sub_nc_i16,
      v_accvgpr_read_b32 v_mov_b32, v_accvgpr_write_b32 v_mov_b32, v_accvgpr_mov_b32 v_mov_b32"),
    (Gcn3, Cdna3, "v_add_u16 v_add_nc_u16, v_sub_u16 v_sub_nc_u16, v_subrev_u16 v_subrev_nc_u16"),
    (Gcn3, Rdna2, "s_andn2_* s_and_not1_, s_orn2_* s_or_not1_, s_andn1_* s_and_not0_, s_orn1_* s_or_not0_,
      s_ff1_* s_ctz_, s_flbit_i32_b* s_clz_i32_u, s_flbit_i32 s_cls_i32, s_flbit_i32_i64 s_cls_i32_i64,
      v_ffbh_u32 v_clz_i32_u32, v_ffbl_b32 v_ctz_i32_b32, v_ffbh_i32 v_cls_i32,
      v_cvt_pkrtz_* v_cvt_pk_rtz_, v_cvt_flr_* v_cvt_floor_, v_cvt_rpi_* v_cvt_nearest_,
      v_mul_legacy_f32 v_mul_dx9_zero_f32, v_dot2c_f32_f16 v_dot2acc_f32_f16, v_cmp_tru_* v_cmp_t_,
      ds_read2st64_* ds_load_2addr_stride64_, ds_read2_* ds_load_2addr_, ds_read_* ds_load_,
      ds_write2st64_* ds_store_2addr_stride64_, ds_write2_* ds_store_2addr_, ds_write_* ds_store_,
      ds_wrxchg_* ds_storexchg_,
      *_ubyte _u8, *_sbyte _i8, *_ushort _u16, *_sshort _i16, *_byte _b8, *_short _b16, *_dword _b32,
      *_dwordx2 _b64, *_dwordx3 _b96, *_dwordx4 _b128, *_dwordx8 _b256, *_dwordx16 _b512,
      *_ubyte_d16 _d16_u8, *_sbyte_d16 _d16_i8, *_short_d16 _d16_b16, *_byte_d16_hi _d16_hi_b8,
      *_ubyte_d16_hi _d16_hi_u8, *_sbyte_d16_hi _d16_hi_i8, *_short_d16_hi _d16_hi_b16"),
    (Cdna3, Cdna3, "sc0 glc, sc1 dlc, nt slc"),
    (Rdna4, Rdna4, "s_add_co_ci_u32 s_addc_u32, s_sub_co_ci_u32 s_subb_u32, s_add_co_* s_add_,
      s_sub_co_* s_sub_, s_addk_co_* s_addk_, v_mad_co_* v_mad_,
      *_num_f16 _f16, *_num_f32 _f32, *_num_f64 _f64, *_num_rtn_f32 _rtn_f32, *_num_rtn_f64 _rtn_f64,
      image_atomic_add_uint image_atomic_add, image_atomic_min_int image_atomic_smin,
      image_atomic_min_uint image_atomic_umin, image_atomic_max_int image_atomic_smax,
      image_atomic_max_uint image_atomic_umax,
      th:TH_ATOMIC_RETURN glc, th:TH_ATOMIC_NT_RETURN glc, th:TH_LOAD_NT slc, th:TH_LOAD_LU slc,
      th:TH_STORE_NT slc, scope:SCOPE_SE dlc, scope:SCOPE_DEV dlc, scope:SCOPE_SYS dlc"),
];

/// The operation that follows `global_atomic_` and the like before RDNA3, with its RDNA3 name.
/// The old names mark 64 bits with `_x2`.
const ATOMICS: &str =
    "swap swap_b, cmpswap cmpswap_b, add add_u, sub sub_u, csub csub_u, smin min_i,
    umin min_u, smax max_i, umax max_u, and and_b, or or_b, xor xor_b, inc inc_u, dec dec_u,
    fmin min_f, fmax max_f, fcmpswap cmpswap_f";

fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(',').filter_map(|pair| pair.trim().split_once(' '))
}

/// The part of a word that an old name must equal.
enum Pattern {
    Whole(&'static str),
    Start(&'static str),
    End(&'static str),
}

/// The pairs of each row of [`NAMES`]. They are parsed once, because every word of a kernel is compared
/// with them.
static RENAMINGS: LazyLock<[Vec<(Pattern, &str)>; NAMES.len()]> = LazyLock::new(|| {
    let pattern = |old: &'static str| match old.split_once('*') {
        None => Pattern::Whole(old),
        Some(("", end)) => Pattern::End(end),
        Some((start, _)) => Pattern::Start(start),
    };
    NAMES.map(|(_, _, list)| pairs(list).map(|(old, new)| (pattern(old), new)).collect())
});

/// Translates the instructions of one block. It must see them in order, because `s_set_gpr_idx_on`
/// changes the meaning of the moves after it.
pub(crate) struct Dialect {
    generation: Generation,
    /// The RDNA3 instruction that `v_mov_b32` stands for while Vega's VGPR indexing mode is on.
    indexed_move: Option<&'static str>,
}

impl Dialect {
    pub(crate) fn new(generation: Generation) -> Dialect {
        Dialect { generation, indexed_move: None }
    }

    pub(crate) fn respell(&mut self, text: &str) -> String {
        if let Some((index, mode)) =
            text.strip_prefix("s_set_gpr_idx_on ").and_then(|it| it.split_once(", "))
        {
            let moves = [("gpr_idx(SRC0)", "v_movrels_b32"), ("gpr_idx(DST)", "v_movreld_b32")];
            self.indexed_move = moves.iter().find(|it| it.0 == mode).map(|it| it.1);
            return self.indexed_move.map_or(text.into(), |_| format!("s_mov_b32 m0, {index}"));
        } else if text == "s_set_gpr_idx_off" {
            self.indexed_move = None;
            return "s_nop 0".into();
        } else if let Some(name) = self.indexed_move.filter(|_| text.starts_with("v_")) {
            // Any other instruction keeps a name that is not emulated.
            return format!("{name}{}", text.trim_start_matches("v_mov_b32_e32"));
        }
        text.split(' ').map(|word| self.word(word)).collect::<Vec<_>>().join(" ")
    }

    /// Translates one word, and drops a suffix that only names the encoding.
    fn word(&self, word: &str) -> String {
        let word =
            ["_sdwa", "_dpp", "_e64", "_e32"].iter().fold(word, |it, end| it.trim_end_matches(end));
        if let Some((space @ ("global" | "flat" | "buffer"), operation)) =
            word.split_once("_atomic_")
        {
            let (stem, bits) = operation.strip_suffix("_x2").map_or((operation, 32), |it| (it, 64));
            let new = pairs(ATOMICS).find(|pair| pair.0 == stem);
            return new.map_or_else(
                || self.rename(word),
                |(_, new)| format!("{space}_atomic_{new}{bits}"),
            );
        }
        self.rename(word)
    }

    fn rename(&self, word: &str) -> String {
        let rows = NAMES.iter().zip(RENAMINGS.iter());
        let rows = rows.filter(|((first, last, _), _)| (*first..=*last).contains(&self.generation));
        let renamed = rows.flat_map(|(_, pairs)| pairs).find_map(|(old, new)| match *old {
            Pattern::Whole(whole) => (word == whole).then(|| (*new).to_owned()),
            Pattern::Start(start) => word.strip_prefix(start).map(|end| format!("{new}{end}")),
            Pattern::End(end) => word.strip_suffix(end).map(|start| format!("{start}{new}")),
        });
        renamed.unwrap_or_else(|| word.into())
    }
}
