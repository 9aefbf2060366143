// Adds a wait that LLVM 22 loses on RDNA 4.
//
// There, `s_wait_alu` must come between a scalar instruction that writes VCC and one that reads it.
// If that write reaches a join on one path, and a vector instruction's write on another, LLVM forgets
// the first at a scalar reader. So no scalar write of a live VCC leaves its block without a wait.

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "mending.h"

using namespace llvm;

namespace {

// The operand of `s_wait_alu` that waits only for scalar writes of registers.
constexpr unsigned SCALAR_WRITES = 0xff9e;

bool ends_with_scalar_write(MachineBasicBlock &block, MCRegister vcc) {
  const TargetSubtargetInfo &target = block.getParent()->getSubtarget();
  for (MachineInstr &instruction : reverse(block.instrs()))
    if (!instruction.isMetaInstruction() && instruction.modifiesRegister(vcc, target.getRegisterInfo()))
      return target.getInstrInfo()->getName(instruction.getOpcode()).starts_with("S_");
  return false;
}

bool wait_for_scalar_writes(MachineFunction &function) {
  const TargetSubtargetInfo &target = function.getSubtarget();
  if (!target.checkFeatures("+gfx12")) return false;
  const TargetRegisterInfo &registers = *target.getRegisterInfo();
  unsigned vcc = 1;
  while (StringRef(registers.getName(vcc)) != "VCC") vcc++;
  auto needs_vcc = [&](MachineBasicBlock *block) {
    return any_of(block->liveins(), [&](auto live) { return registers.regsOverlap(live.PhysReg, vcc); });
  };
  bool has_changed = false;
  for (MachineBasicBlock &block : function) {
    if (none_of(block.successors(), needs_vcc) || !ends_with_scalar_write(block, vcc)) continue;
    const MCInstrDesc &wait = instruction_named(*target.getInstrInfo(), "S_WAITCNT_DEPCTR");
    BuildMI(block, block.getFirstTerminator(), DebugLoc(), wait).addImm(SCALAR_WRITES);
    has_changed = true;
  }
  return has_changed;
}

} // namespace

extern "C" void carmine_mend_vcc_waits() {
  static RegisterTargetPassConfigCallback registration(
      [](TargetMachine &, PassManagerBase &, TargetPassConfig *config) {
        // LLVM's own pass for these waits comes next, and takes this one's into account.
        config->insertPass(&PostRAHazardRecognizerID, new MendingPass<wait_for_scalar_writes>);
      });
}
