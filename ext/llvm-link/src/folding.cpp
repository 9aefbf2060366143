// Mends a bug of LLVM 22 that no change to its input avoids.
//
// When the AMDGPU code generator finds that an operand of a 32-bit `or` is all ones, it turns the
// instruction into a move, but of the other operand. That happens to one half of a 64-bit `or`, and to
// a constant from another basic block. LLVM announces each change of opcode, so it is corrected there.

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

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

struct AttachMender final : MachineFunctionPass {
  static inline char ID;

  AttachMender() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Mend the folding of `or`"; }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    // It has no state, and must outlive the function.
    static Mender &mender = *new Mender;
    function.setDelegate(&mender);
    return false;
  }
};

} // namespace

extern "C" void carmine_mend_folding() {
  static RegisterTargetPassConfigCallback registration(
      [](TargetMachine &, PassManagerBase &, TargetPassConfig *config) {
        // That pass runs before all folding, and would replace the delegate with its own.
        config->insertPass(&PeepholeOptimizerLegacyID, new AttachMender);
      });
}
