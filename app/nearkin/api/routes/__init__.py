"""One APIRouter for each resource."""
