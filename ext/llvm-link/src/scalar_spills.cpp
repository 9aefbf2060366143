// Reports an error where LLVM 22 would crash for want of a vector register to hold spilled scalars.
//
// Carmine has LLVM give each such register its place before all others. That place must survive the
// function's calls. But LLVM lets a private function overwrite every register, and if it finds no
// place, it reads on beyond its list of registers.

#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;

namespace {

// The virtual registers in whose lanes the function keeps scalars.
SetVector<Register> spill_registers(MachineFunction &function) {
  const TargetInstrInfo &table = *function.getSubtarget().getInstrInfo();
  SetVector<Register> found;
  for (MachineBasicBlock &block : function)
    for (MachineInstr &instruction : block)
      if (table.getName(instruction.getOpcode()) == "SI_SPILL_S32_TO_VGPR" &&
          instruction.getOperand(0).getReg().isVirtual())
        found.insert(instruction.getOperand(0).getReg());
  return found;
}

// Makes the same search as LLVM's next pass, except that no two registers share a place.
bool have_places(MachineFunction &function, LiveIntervals &intervals) {
  const MachineRegisterInfo &registers = function.getRegInfo();
  DenseSet<unsigned> taken;
  return all_of(spill_registers(function), [&](Register spill) {
    BitVector surviving;
    bool crosses_call = intervals.checkRegMaskInterference(intervals.getInterval(spill), surviving);
    return any_of(*registers.getRegClass(spill), [&](MCPhysReg place) {
      return registers.isAllocatable(place) && !registers.isPhysRegUsed(place, true) &&
             (!crosses_call || surviving.test(place)) && taken.insert(place).second;
    });
  });
}

struct CheckPlaces final : MachineFunctionPass {
  static inline char ID;
  const char *error;

  explicit CheckPlaces(const char *error) : MachineFunctionPass(ID), error(error) {}

  StringRef getPassName() const override { return "Check the places of spilled scalars"; }

  void getAnalysisUsage(AnalysisUsage &usage) const override {
    usage.addRequired<LiveIntervalsWrapperPass>();
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(MachineFunction &function) override {
    if (!have_places(function, getAnalysis<LiveIntervalsWrapperPass>().getLIS())) {
      // LLVM cannot stop early. Without the attribute it comes to the end, and its code is thrown away.
      function.getFunction().removeFnAttr("amdgpu-prealloc-sgpr-spill-vgprs");
      function.getFunction().getContext().emitError(error);
    }
    return false;
  }
};

} // namespace

extern "C" void carmine_check_scalar_spills(const char *error) {
  static RegisterTargetPassConfigCallback registration(
      [error](TargetMachine &, PassManagerBase &, TargetPassConfig *config) {
        // The target's passes are in no installed header.
        const PassInfo *spilling = PassRegistry::getPassRegistry()->getPassInfo(StringRef("si-lower-sgpr-spills"));
        config->insertPass(spilling->getTypeInfo(), new CheckPlaces(error));
      });
}
