# accelerate launch --config_file configs/train/fsdp.yaml -m concretize train abstraction CONFIG.toml
# For two nodes, add --num_machines 2 --num_processes 16 --machine_rank R --main_process_ip HOST --main_process_port PORT.
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
num_machines: 1
num_processes: 8
mixed_precision: bf16
fsdp_config:
  fsdp_version: 2
  fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP
  fsdp_reshard_after_forward: true
  fsdp_state_dict_type: FULL_STATE_DICT
  fsdp_cpu_ram_efficient_loading: false
