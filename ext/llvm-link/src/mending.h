// What the passes that mend LLVM's machine code share.

#pragma once

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

// A pass that invalidates no analysis. LLVM tells passes apart by the address of `ID`.
template <bool (*Run)(llvm::MachineFunction &)> struct MendingPass final : llvm::MachineFunctionPass {
  static inline char ID;

  MendingPass() : MachineFunctionPass(ID) {}

  llvm::StringRef getPassName() const override { return "Mend a bug of LLVM"; }

  void getAnalysisUsage(llvm::AnalysisUsage &usage) const override {
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction &function) override { return Run(function); }
};

// The target's opcodes are in no installed header.
inline const llvm::MCInstrDesc &instruction_named(const llvm::TargetInstrInfo &table, llvm::StringRef name) {
  unsigned opcode = 0;
  while (table.getName(opcode) != name) opcode++;
  return table.get(opcode);
}
