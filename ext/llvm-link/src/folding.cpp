// Mends two bugs in LLVM 22's folding of constants that no change to its input avoids.
//
// When the AMDGPU code generator finds that an operand of a 32-bit `or` is all ones, it turns the
// instruction into a move, but of the other operand. That happens to one half of a 64-bit `or`, and to
// a constant from another basic block. LLVM announces each change of opcode, so it is corrected there.
//
// When it adds a constant to a frame address that turns out to be zero, and the sum is one half of a
// register pair, it makes a `COPY` of the constant. Later passes take that for a register.

#include "mending.h"

using namespace llvm;

namespace {

struct Mender final : MachineFunction::Delegate {
  void MF_HandleInsertion(MachineInstr &) override {}
  void MF_HandleRemoval(MachineInstr &) override {}

  void MF_HandleChangeDesc(MachineInstr &instruction, const MCInstrDesc &to) override {
    if (!to.isMoveImmediate()) return;
    const TargetInstrInfo &table = *instruction.getMF()->getSubtarget().getInstrInfo();
    StringRef from = table.getName(instruction.getOpcode());
    bool is_or = from == "S_OR_B32" || from == "V_OR_B32_e32" || from == "V_OR_B32_e64";
    // If both operands were constants, this one is their result already.
    if (is_or && !instruction.getOperand(1).isImm()) instruction.getOperand(1).ChangeToImmediate(-1);
  }
};

bool attach_mender(MachineFunction &function) {
  // It has no state, and must outlive the function.
  static Mender &mender = *new Mender;
  function.setDelegate(&mender);
  return false;
}

bool move_constants(MachineFunction &function) {
  const TargetInstrInfo &table = *function.getSubtarget().getInstrInfo();
  bool has_changed = false;
  for (MachineBasicBlock &block : function)
    for (MachineInstr &instruction : block) {
      if (!instruction.isCopy() || !instruction.getOperand(1).isImm()) continue;
      // Only the scalar addition has this bug.
      instruction.setDesc(instruction_named(table, "S_MOV_B32"));
      has_changed = true;
    }
  return has_changed;
}

} // namespace

extern "C" void carmine_mend_folding() {
  static RegisterTargetPassConfigCallback registration(
      [](TargetMachine &, PassManagerBase &, TargetPassConfig *config) {
        // That pass runs before all folding, and would replace the delegate with its own.
        config->insertPass(&PeepholeOptimizerLegacyID, new MendingPass<attach_mender>);
        config->insertPass(&PrologEpilogCodeInserterID, new MendingPass<move_constants>);
      });
}
