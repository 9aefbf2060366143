//! The table of memory operations to compare, each in PTX and in HIP, and the kernels that surround
//! them.

/// The PTX has the address `%at`, the operand `%x` and the result `%y`, and the HIP likewise.
///
/// A row stands for each `$space` and `$scope`, and for each order between braces. `$level` is the scope
/// as AMD's builtins name it.
///
/// Unless it is sequentially consistent, a `__hip_atomic` orders only its own state space, where PTX's
/// operations order all. So `inc`, whose builtin does that too, goes through each order.
#[rustfmt::skip]
const TABLE: &[(&str, &str)] = &[
    ("ld$space.u32 %y, [%at]", "y = *at"),
    ("st$space.u32 [%at], %x", "*at = x"),
    ("ld.volatile$space.u32 %y, [%at]", "y = *volatile_at"),
    ("st.volatile.global.u32 [%at], %x", "*volatile_at = x"),
    ("st.volatile.u32 [%at], %x", "*volatile_at = x"),
    // On gfx12, hipRTC waits before any volatile store. The memory model asks for that only before a
    // store of the system's scope, and one to shared memory has no scope.
    ("st.volatile.shared.u32 [%at], %x", "__atomic_store_n(at, x, __ATOMIC_RELAXED)"),
    ("ld.cg.global.u32 %y, [%at]", "y = __hip_atomic_load(at, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)"),
    ("ld.cv.global.u32 %y, [%at]", "y = *volatile_at"),
    ("st.wt.global.u32 [%at], %x", "*volatile_at = x"),

    ("ld.{relaxed|acquire}.$scope$space.u32 %y, [%at]", "y = __hip_atomic_load(at, $order, $scope)"),
    ("st.{relaxed|release}.$scope$space.u32 [%at], %x", "__hip_atomic_store(at, x, $order, $scope)"),
    ("ld.mmio.relaxed.sys.global.u32 %y, [%at]", "y = __atomic_load_n(at, __ATOMIC_RELAXED)"),
    ("st.mmio.relaxed.sys.global.u32 [%at], %x", "__atomic_store_n(at, x, __ATOMIC_RELAXED)"),
    // How `cuda::atomic` is sequentially consistent.
    ("fence.sc.$scope; ld.acquire.$scope$space.u32 %y, [%at]", "y = __hip_atomic_load(at, __ATOMIC_SEQ_CST, $scope)"),
    ("fence.sc.$scope; st.relaxed.$scope$space.u32 [%at], %x", "__hip_atomic_store(at, x, __ATOMIC_SEQ_CST, $scope)"),
    // HIP has no atomic vectors.
    ("ld.acquire.$scope.global.v2.u32 {%y, %z}, [%at]", "y = *volatile_at; __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, $level)"),
    ("st.release.$scope.global.v2.u32 [%at], {%x, %x}", "__builtin_amdgcn_fence(__ATOMIC_RELEASE, $level); *volatile_at = x"),

    ("atom.{relaxed|acquire|release|acq_rel}.$scope$space.inc.u32 %y, [%at], %x", "y = increment($order, $level)"),
    ("red.{relaxed|release}.$scope$space.inc.u32 [%at], %x", "increment($order, $level)"),
    ("atom.{relaxed|acq_rel}.$scope$space.add.u32 %y, [%at], %x", "y = __hip_atomic_fetch_add(at, x, $order, $scope)"),
    ("red.{relaxed|release}.$scope.global.add.u32 [%at], %x", "__hip_atomic_fetch_add(at, x, $order, $scope)"),
    ("atom.{relaxed|acquire|release|acq_rel}.$scope.global.cas.b32 %y, [%at], %x, 1",
     "__hip_atomic_compare_exchange_strong(at, &y, 1, $order, __ATOMIC_RELAXED, $scope)"),
    ("atom.{release}.$scope.global.exch.b32 %y, [%at], %x", "y = __hip_atomic_exchange(at, x, $order, $scope)"),
    ("atom.global.add.u32 %y, [%at], %x", "y = atomicAdd((unsigned*)at, x)"),
    // For floats hipRTC loops, and so waits, where gfx12 has an instruction.
    ("atom.global.add.f32 %y, [%at], %x", "y = atomicAdd((unsigned*)at, x)"),
    ("atom.global.max.u32 %y, [%at], %x", "y = atomicMax((unsigned*)at, x)"),
    ("atom.sys.global.add.u32 %y, [%at], %x", "y = atomicAdd_system((unsigned*)at, x)"),

    ("fence.{acquire|release|acq_rel|sc}.$scope", "__builtin_amdgcn_fence($order, $level)"),
    ("fence.$scope", "__builtin_amdgcn_fence(__ATOMIC_ACQ_REL, $level)"),
    ("membar.cta", "__threadfence_block()"),
    ("membar.gl", "__threadfence()"),
    ("membar.sys", "__threadfence_system()"),
    ("bar.sync 0", "__syncthreads()"),
    ("barrier.sync 0", "__syncthreads()"),
    ("setp.eq.u32 %p, %x, 0; bar.red.popc.u32 %y, 0, %p", "__syncthreads()"),
    ("mbarrier.arrive.shared.b64 %wide, [%at]", r#"increment(__ATOMIC_RELEASE, "workgroup")"#),
    ("cp.async.mbarrier.arrive.noinc.shared.b64 [%at]", r#"increment(__ATOMIC_RELEASE, "workgroup")"#),
];

/// PTX's name, that of HIP's atomics, and that of AMD's builtins.
const SCOPES: [[&str; 3]; 3] = [
    ["cta", "__HIP_MEMORY_SCOPE_WORKGROUP", r#""workgroup""#],
    ["gpu", "__HIP_MEMORY_SCOPE_AGENT", r#""agent""#],
    ["sys", "__HIP_MEMORY_SCOPE_SYSTEM", r#""""#],
];

pub struct Row {
    pub ptx: String,
    hip: String,
}

pub fn all() -> Vec<Row> {
    let rows = TABLE.iter().map(|&(ptx, hip)| Row { ptx: ptx.into(), hip: hip.into() });
    rows.flat_map(Row::in_each_order)
        .flat_map(Row::in_each_scope)
        .flat_map(Row::in_each_space)
        .collect()
}

impl Row {
    fn in_each_order(self) -> Vec<Self> {
        let Some((before, rest)) = self.ptx.split_once(".{") else { return vec![self] };
        let (orders, after) = rest.split_once('}').unwrap();
        let row = |order: &str| {
            let constant = format!("__ATOMIC_{}", order.replace("sc", "seq_cst").to_uppercase());
            Self {
                ptx: format!("{before}.{order}{after}"),
                hip: self.hip.replace("$order", &constant),
            }
        };
        orders.split('|').map(row).collect()
    }

    fn in_each_scope(self) -> Vec<Self> {
        let row = |[ptx, hip, level]: [&str; 3]| Self {
            ptx: self.ptx.replace("$scope", ptx),
            hip: self.hip.replace("$scope", hip).replace("$level", level),
        };
        if self.ptx.contains("$scope") { SCOPES.map(row).into() } else { vec![self] }
    }

    fn in_each_space(self) -> Vec<Self> {
        let row = |space| Self { ptx: self.ptx.replace("$space", space), hip: self.hip.clone() };
        if self.ptx.contains("$space") {
            [".global", ".shared", ""].map(row).into()
        } else {
            vec![self]
        }
    }
}

pub const HIP_PRELUDE: &str = r#"
#define GLOBAL __attribute__((address_space(1)))
#define SHARED __attribute__((address_space(3)))
#define GENERIC
#define increment(order, level) __builtin_amdgcn_atomic_inc32((unsigned*)at, x, order, level)
#define PIN __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"); __builtin_amdgcn_wave_barrier(); \
            __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront")
"#;

/// A compiler leaves out a wait if nothing is under way. So both kernels start loads and stores in both
/// spaces before the operation, and use no result until the end. The warp's barrier takes no
/// instruction, and keeps the order.
impl Row {
    /// Something for global memory, for shared memory, or for a generic address.
    fn by_space<T>(&self, [global, shared, generic]: [T; 3]) -> T {
        match (self.ptx.contains(".global"), self.ptx.contains(".shared")) {
            (true, _) => global,
            (_, true) => shared,
            _ => generic,
        }
    }

    pub fn ptx_kernel(&self, name: &str) -> String {
        let at = self.by_space([
            "add.u64 %at, %global_at, 1024",
            "cvt.u64.u32 %at, %lds; add.u64 %at, %at, 16",
            "xor.b64 %at, %global_at, 1024",
        ]);
        format!(
            ".entry {name}(.param .u64 base) {{
                .reg .b32 %x, %y, %z, %lds, %a, %b, %c; .reg .b64 %global_at, %at, %wide; .reg .pred %p;
                mov.u32 %x, %tid.x; mov.u32 %y, %x; mul.lo.u32 %lds, %x, 32;
                ld.param.u64 %global_at, [base]; mad.wide.u32 %global_at, %x, 32, %global_at; {at};
                ld.global.u32 %a, [%global_at]; bar.warp.sync -1;
                st.global.u32 [%global_at + 4], %x; bar.warp.sync -1;
                ld.shared.u32 %b, [%lds]; bar.warp.sync -1;
                st.shared.u32 [%lds + 4], %x; bar.warp.sync -1;
                {}; bar.warp.sync -1;
                ld.global.u32 %c, [%global_at + 8]; bar.warp.sync -1;
                st.global.v4.u32 [%global_at + 16], {{%a, %b, %c, %y}};
            }}\n",
            self.ptx
        )
    }

    pub fn hip_kernel(&self, name: &str) -> String {
        let (space, at) = self.by_space([
            ("GLOBAL", "global_at + 256"),
            ("SHARED", "lds + 4"),
            ("GENERIC", "(long)global_at ^ 1024"),
        ]);
        format!(
            r#"extern "C" __global__ void {name}(long base) {{
                unsigned x = __builtin_amdgcn_workitem_id_x(), y = x;
                auto lds = (SHARED unsigned*)(x * 32);
                auto global_at = (GLOBAL unsigned*)base + x * 8;
                auto at = ({space} unsigned*)({at});
                auto volatile_at = (volatile {space} unsigned*)at;
                unsigned a = global_at[0]; PIN;
                global_at[1] = x; PIN;
                unsigned b = lds[0]; PIN;
                lds[1] = x; PIN;
                {}; PIN;
                unsigned c = global_at[2]; PIN;
                global_at[4] = a, global_at[5] = b, global_at[6] = c, global_at[7] = y;
            }}
            "#,
            self.hip
        )
    }
}
