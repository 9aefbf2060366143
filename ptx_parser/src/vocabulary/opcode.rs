//! The list of PTX's opcodes, grouped by kind.

words! {
    /// An instruction's first word: `cp` in `cp.async.ca.shared.global`.
    Opcode:
    // Integer arithmetic
    Add Sub Mul Mad Clmad Mul24 Mad24 Sad Div Rem Abs Neg Min Max Popc Clz Bfind Fns Brev Bfe Bfi
    Szext Bmsk Dp4a Dp2a Addc Subc Madc
    // Floating point
    Testp Copysign Fma Rcp Sqrt Rsqrt Sin Cos Lg2 Ex2 Tanh
    // Comparison and logic
    Set Setp Selp Slct And Or Xor Not Cnot Lop3 Shf Shl Shr
    // Data movement and conversion
    Mov Shfl Prmt Ld Ldu St Multimem Prefetch Prefetchu Applypriority Discard Createpolicy Isspacep
    Cvta Cvt Mapa Getctarank Cp Tensormap Spcompress Spdecompress Fabric
    // Textures and surfaces
    Tex Tld4 Txq Istypep Suld Sust Sured Suq
    // Control flow and the stack
    Bra Brx Call Ret Exit Stacksave Stackrestore Alloca
    // Synchronisation and communication
    Bar Barrier Membar Fence Atom Red Vote Match Activemask Redux Griddepcontrol Elect Mbarrier
    Clusterlaunchcontrol
    // Matrices
    Wmma Mma Ldmatrix Stmatrix Movmatrix Wgmma Tcgen05
    // Video
    Vadd Vsub Vabsdiff Vmin Vmax Vshl Vshr Vmad Vset
    Vadd2 Vsub2 Vavrg2 Vabsdiff2 Vmin2 Vmax2 Vset2
    Vadd4 Vsub4 Vavrg4 Vabsdiff4 Vmin4 Vmax4 Vset4
    // The rest
    Brkpt Nanosleep Pmevent Trap Setmaxnreg
}
